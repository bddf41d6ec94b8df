//===- Worker.cpp - A tuner's hold on its worker --------------------------===//

#include "Worker.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

static Error refuseStart(int code) {
  return makeError("cannot start the worker: " + llvm::sys::StrError(code));
}

/// llvm::sys can hand a child only files that have a path.
Error Worker::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return refuseStart(errno);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  // Kernels that print would do so on every run.
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY,
                                   0);
  // Outside the terminal's group, Ctrl-C cannot look like a candidate's fault.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::vector<std::string> words = options.workerCommand;
  auto argv =
      llvm::map_to_vector(words, [](std::string &word) { return word.data(); });
  argv.push_back(nullptr);
  pid_t child = 0;
  int code =
      posix_spawn(&child, argv[0], &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (code != 0) {
    close(ends[0]);
    return refuseStart(code);
  }
  process = child;
  socket = ends[0];
  return Error::success();
}

std::string Worker::stop() {
  if (process == 0)
    return {};
  kill(process, SIGKILL);
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, process, &status, 0);
  close(socket);
  process = 0;
  held.clear();
  return WIFSIGNALED(status)
             ? strsignal(WTERMSIG(status))
             : "exit status " + std::to_string(WEXITSTATUS(status));
}

Expected<Message> Worker::ask(Request request, size_t workload,
                              ArrayRef<StringRef> details) {
  if (process == 0)
    if (Error error = start())
      return error;
  // The worker says when it has loaded a program, so that only runs are timed.
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> began;
  bool isLate = false;
  Channel channel(socket, [&] {
    isLate =
        began && std::chrono::duration<double>(Clock::now() - *began).count() >
                     options.timeoutSeconds;
    return !isLate && !*options.isInterrupted;
  });
  SmallVector<StringRef> parts = {toBytes(request), toBytes(workload)};
  llvm::append_range(parts, details);
  std::optional<Message> reply =
      channel.send(parts) ? channel.receive() : std::nullopt;
  if (reply && reply->empty()) {
    began = Clock::now();
    reply = channel.receive();
  }
  if (reply && reply->front().empty()) {
    reply->erase(reply->begin());
    return std::move(*reply);
  }
  std::string end = stop();
  if (reply)
    return llvm::createStringError(reply->front());
  if (*options.isInterrupted)
    return llvm::createStringError(std::errc::interrupted, "interrupted");
  if (isLate)
    return llvm::createStringError(std::errc::timed_out,
                                   "it did not end within %g s",
                                   options.timeoutSeconds);
  return llvm::createStringError("the worker has died: " + end);
}

Error Worker::hold(Request request, size_t workload,
                   ArrayRef<HostTensor> tensors) {
  if (held.contains({request, workload}))
    return Error::success();
  SmallVector<StringRef> parts;
  for (const HostTensor &tensor : tensors)
    llvm::append_values(parts, toBytes(tensor.get()),
                        llvm::toStringRef(tensor.getBytes()));
  if (Error error = ask(request, workload, parts).takeError())
    return error;
  held.insert({request, workload});
  return Error::success();
}

Expected<uint64_t> Worker::run(const Build &build, size_t workload) {
  if (Error error =
          hold(Request::HoldChecked, workload, workloads[workload].checked))
    return error;
  Expected<Message> reply =
      ask(Request::Run, workload, llvm::to_vector_of<StringRef>(encode(build)));
  if (!reply)
    return reply.takeError();
  return fromBytes<uint64_t>(reply->front());
}

Expected<std::vector<HostTensor>> Worker::fetch(size_t workload) {
  ArrayRef<HostTensor> given = workloads[workload].checked;
  Expected<Message> reply = ask(Request::Fetch, workload, {});
  if (!reply)
    return reply.takeError();
  std::vector<HostTensor> results(given.size());
  for (auto [like, bytes, result] : llvm::zip_equal(given, *reply, results)) {
    if (bytes.size() != like.getBytes().size())
      continue;
    if (Error error = HostTensor::allocate(like.get()).moveInto(result))
      return error;
    llvm::copy(bytes, result.getBytes().begin());
  }
  return results;
}

Expected<double> Worker::time(const Build &build, size_t workload) {
  const Workload &own = workloads[workload];
  if (Error error = hold(Request::HoldTimed, workload,
                         own.timed.empty() ? own.checked : own.timed))
    return error;
  Expected<Message> reply = ask(Request::Time, workload,
                                llvm::to_vector_of<StringRef>(encode(build)));
  if (!reply)
    return reply.takeError();
  return fromBytes<double>(reply->front());
}
