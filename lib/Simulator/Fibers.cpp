//===- Fibers.cpp - Threads that run until they pause ---------------------===//

#include "Fibers.h"

#include "llvm/Support/Process.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

using namespace mlir::tile::sim;
namespace context = boost::context;

/// Unoptimised code gives each value a slot. Only touched pages cost memory.
static constexpr size_t kStackBytes = size_t{4} << 20;

namespace {
/// Boost's own traits use static thread-local storage in Debian's archive, and
/// `dlopen` has too little of that for a library of this size.
struct StackTraits {
  // NOLINTNEXTLINE(readability-identifier-naming): Boost names it.
  static size_t page_size() {
    return llvm::sys::Process::getPageSizeEstimate();
  }
};
using Stacks = context::basic_protected_fixedsize_stack<StackTraits>;

/// Lends a stack that outlives the fiber.
struct Loan {
  context::stack_context allocate() const { return stack; }
  void deallocate(context::stack_context &) const {}

  context::stack_context stack;
};
} // namespace

struct Fibers::Fiber {
  // NOLINTNEXTLINE(modernize-use-equals-default): the union forbids it.
  Fiber() : self() {}
  /// Destroying `self` would unwind it.
  ~Fiber() { Stacks(kStackBytes).deallocate(stack); }

  context::stack_context stack = Stacks(kStackBytes).allocate();
  union {
    context::fiber self;
  };
  context::fiber *caller = nullptr;
};

Fibers::Fibers(size_t count) : fibers(count) {}
Fibers::~Fibers() = default;

void Fibers::reset(std::function<void()> newBody) {
  body = std::move(newBody);
  for (Fiber &fiber : fibers)
    std::construct_at(&fiber.self, std::allocator_arg, Loan{fiber.stack},
                      [this, &fiber](context::fiber &&caller) {
                        fiber.caller = &caller;
                        body();
                        return std::move(caller);
                      });
}

bool Fibers::resume(size_t number) {
  running = &fibers[number];
  running->self = std::move(running->self).resume();
  return !running->self;
}

void Fibers::pause() {
  context::fiber &caller = *running->caller;
  caller = std::move(caller).resume();
}
