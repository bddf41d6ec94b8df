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

class Server {
public:
  void serve() {
    while (std::optional<Message> request = channel.receive()) {
      Message results;
      std::string failure = toString(answer(*request, results));
      SmallVector<StringRef> reply = {failure};
      llvm::append_range(reply, results);
      channel.send(reply);
    }
  }

private:
  Error answer(ArrayRef<std::string> parts, Message &results) {
    auto request = fromBytes<Request>(parts.consume_front());
    auto number = fromBytes<size_t>(parts.consume_front());
    Held &held = workloads[number];
    if (request == Request::HoldChecked || request == Request::HoldTimed)
      return hold(parts,
                  request == Request::HoldTimed ? held.timed : held.checked);
    if (Error error = load(parts, number))
      return error;
    channel.send({});
    return request == Request::Run ? run(*kept.front().program, held, results)
                                   : time(kept.front(), held, results);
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

  static Error run(Program &program, const Held &held, Message &results) {
    const Signature &signature = program.getSignature();
    SmallVector<TileTensor, 0> arguments = view(held.checked);
    std::vector<HostTensor> copies(arguments.size());
    for (auto [argument, given, copy, passed] :
         llvm::zip_equal(signature, held.checked, copies, arguments)) {
      if (!argument.isWritten)
        continue;
      if (Error error = given.clone().moveInto(copy))
        return error;
      passed = copy.get();
    }
    if (Error error = program.run(arguments))
      return error;
    for (const HostTensor &copy : copies)
      results.emplace_back(copy ? llvm::toStringRef(copy.getBytes()) : "");
    return Error::success();
  }

  Error time(Kept &own, Held &held, Message &results) const {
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
    Expected<double> seconds = own.stopwatch->time(*own.graph);
    if (seconds)
      results.emplace_back(toBytes(*seconds));
    return seconds.takeError();
  }

  Channel channel{STDIN_FILENO, [] { return true; }};
  std::unique_ptr<Gpu> gpu;
  int ordinal = 0;
  std::map<size_t, Held> workloads;
  /// The latest comes first.
  std::list<Kept> kept;
};
} // namespace

void tile::serveTuner() {
  // A kernel that hangs must not outlive a tuner that is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Server().serve();
}
