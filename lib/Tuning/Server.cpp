//===- Server.cpp - The worker's own side ---------------------------------===//
//
// A reply starts with an error's text, or with an empty part and then the
// results. Before a program runs, the worker sends a message with no parts.
//
//===----------------------------------------------------------------------===//

#include "Channel.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Execution/Executable.h"
#include "Tile/Execution/Stopwatch.h"
#include "Tile/Tuning/Tuner.h"
#include "llvm/Support/xxhash.h"

#include <csignal>
#include <list>
#include <sys/prctl.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// Enough for a candidate, the leader and the one that has just lost.
static constexpr size_t kKeptPrograms = 3;

namespace {
struct Held {
  std::vector<HostTensor> checked;
  std::vector<HostTensor> timed;
  /// Of the last run. Their memory is reused, since new pages cost more than
  /// many a kernel's compilation.
  std::vector<HostTensor> results;
  /// Its memory on the GPU lasts as long as a kept program has a graph of it.
  std::weak_ptr<Stopwatch> stopwatch;
};

struct Kept {
  Message build;
  size_t workload;
  std::unique_ptr<Program> program;
  std::shared_ptr<Stopwatch> stopwatch;
  std::optional<Stopwatch::Graph> graph;
};

using Reply = SmallVector<StringRef>;

class Server {
public:
  void serve() {
    while (std::optional<Message> request = channel.receive()) {
      Reply reply;
      std::string failure = toString(answer(*request, reply));
      reply.insert(reply.begin(), failure);
      channel.send(reply);
    }
  }

private:
  Error answer(ArrayRef<std::string> parts, Reply &reply) {
    auto request = fromBytes<Request>(parts.consume_front());
    auto number = fromBytes<size_t>(parts.consume_front());
    Held &held = workloads[number];
    if (request == Request::HoldChecked || request == Request::HoldTimed)
      return hold(parts,
                  request == Request::HoldTimed ? held.timed : held.checked);
    if (request == Request::Fetch) {
      llvm::append_range(reply, llvm::map_range(held.results, getBytes));
      return Error::success();
    }
    if (Error error = load(parts, number))
      return error;
    channel.send({});
    if (request == Request::Time) {
      reply.push_back(toBytes(seconds));
      return time(kept.front(), held).moveInto(seconds);
    }
    reply.push_back(toBytes(digest));
    return run(*kept.front().program, held).moveInto(digest);
  }

  static StringRef getBytes(const HostTensor &tensor) {
    return tensor ? llvm::toStringRef(tensor.getBytes()) : "";
  }

  static Error hold(ArrayRef<std::string> parts,
                    std::vector<HostTensor> &tensors) {
    while (!parts.empty()) {
      if (Error error =
              HostTensor::allocate(fromBytes<TileTensor>(parts.consume_front()))
                  .moveInto(tensors.emplace_back()))
        return error;
      llvm::copy(parts.consume_front(), tensors.back().getBytes().begin());
    }
    return Error::success();
  }

  /// Puts the program first among those that are kept.
  Error load(ArrayRef<std::string> parts, size_t workload) {
    auto known = llvm::find_if(kept, [&](const Kept &each) {
      return each.workload == workload && llvm::equal(each.build, parts);
    });
    if (known != kept.end()) {
      kept.splice(kept.begin(), kept, known);
      return Error::success();
    }
    if (kept.size() == kKeptPrograms)
      kept.pop_back();
    Build build = decode(parts);
    ordinal = build.options.gpu;
    kept.push_front({parts, workload, nullptr, nullptr, std::nullopt});
    Error error = Program::create(build.source, build.options)
                      .moveInto(kept.front().program);
    if (error || gpu || !isGpu(build.options.device))
      return error;
    gpu = openGpu(ordinal, *findChip(kept.front().program->getTarget()));
    return gpu ? Error::success() : takeRuntimeError();
  }

  static Expected<uint64_t> run(Program &program, Held &held) {
    SmallVector<TileTensor, 0> arguments = view(held.checked);
    held.results.resize(arguments.size());
    for (auto [argument, given, result, passed] : llvm::zip_equal(
             program.getSignature(), held.checked, held.results, arguments)) {
      if (!argument.isWritten) {
        result = {};
        continue;
      }
      if (!result)
        if (Error error = given.clone().moveInto(result))
          return error;
      llvm::copy(given.getBytes(), result.getBytes().begin());
      passed = result.get();
    }
    if (Error error = program.run(arguments))
      return error;
    std::string hashes;
    for (const HostTensor &result : held.results)
      hashes += toBytes(llvm::xxh3_64bits(getBytes(result)));
    return llvm::xxh3_64bits(hashes);
  }

  Expected<double> time(Kept &own, Held &held) const {
    own.stopwatch = held.stopwatch.lock();
    if (!own.stopwatch) {
      Expected<Stopwatch> made =
          Stopwatch::create(*gpu, ordinal, view(held.timed));
      if (!made)
        return made.takeError();
      held.stopwatch = own.stopwatch =
          std::make_shared<Stopwatch>(std::move(*made));
    }
    if (!own.graph)
      if (Error error =
              own.stopwatch->capture(*own.program).moveInto(own.graph))
        return error;
    return own.stopwatch->time(*own.graph);
  }

  Channel channel{STDIN_FILENO, [] { return true; }};
  std::unique_ptr<Gpu> gpu;
  int ordinal = 0;
  std::map<size_t, Held> workloads;
  /// The latest comes first.
  std::list<Kept> kept;
  /// What replies refer to.
  double seconds = 0;
  uint64_t digest = 0;
};
} // namespace

void tile::serveTuner() {
  // A kernel that hangs must not outlive a tuner that is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Server().serve();
}
