//===- Channel.cpp - Messages between a tuner and its worker --------------===//

#include "Channel.h"

#include <poll.h>
#include <sys/socket.h>

using namespace mlir;
using namespace mlir::tile;

static constexpr int kPollMilliseconds = 50;

Message tile::encode(const Build &build) {
  const ProgramOptions &options = build.options;
  Message parts = {build.source.getBuffer().str(),
                   build.source.getBufferIdentifier().str(),
                   options.function,
                   toBytes(options.device).str(),
                   toBytes(options.gpu).str(),
                   toBytes(options.seed).str(),
                   options.cache.folder,
                   toBytes(options.cache.maxBytes).str(),
                   options.pipeline.target};
  std::string &disabled = parts.emplace_back();
  for (Optimization each : options.pipeline.disabled)
    disabled += static_cast<char>(each);
  llvm::append_range(parts, options.pipeline.settings);
  return parts;
}

Build tile::decode(ArrayRef<std::string> parts) {
  Build build;
  StringRef text = parts.consume_front();
  build.source = {text, parts.consume_front()};
  ProgramOptions &options = build.options;
  options.function = parts.consume_front();
  options.device = fromBytes<Device>(parts.consume_front());
  options.gpu = fromBytes<int>(parts.consume_front());
  options.seed = fromBytes<uint64_t>(parts.consume_front());
  options.cache.folder = parts.consume_front();
  options.cache.maxBytes = fromBytes<uint64_t>(parts.consume_front());
  options.pipeline.target = parts.consume_front();
  for (char each : parts.consume_front())
    options.pipeline.disabled.push_back(static_cast<Optimization>(each));
  options.pipeline.settings = parts;
  return build;
}

/// After a transfer that has failed, waits for the socket.
bool Channel::mayRetry(int16_t event) const {
  if (errno != EAGAIN && errno != EINTR)
    return false;
  pollfd request{socket, event, 0};
  return poll(&request, 1, kPollMilliseconds) > 0 || keepsWaiting();
}

bool Channel::write(StringRef bytes) const {
  while (!bytes.empty()) {
    ssize_t count =
        ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
      bytes = bytes.drop_front(count);
    else if (!mayRetry(POLLOUT))
      return false;
  }
  return true;
}

std::optional<std::string> Channel::read(size_t size) const {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    ssize_t count = recv(socket, &bytes[done], size - done, MSG_DONTWAIT);
    if (count > 0)
      done += count;
    else if (count == 0 || !mayRetry(POLLIN))
      return std::nullopt;
  }
  return bytes;
}

bool Channel::send(ArrayRef<StringRef> parts) const {
  return write(toBytes(parts.size())) &&
         llvm::all_of(parts, [&](StringRef part) {
           return write(toBytes(part.size())) && write(part);
         });
}

std::optional<Message> Channel::receive() const {
  std::optional<std::string> count = read(sizeof(size_t));
  if (!count)
    return std::nullopt;
  Message message(fromBytes<size_t>(*count));
  for (std::string &part : message) {
    std::optional<std::string> size = read(sizeof(size_t));
    std::optional<std::string> bytes =
        size ? read(fromBytes<size_t>(*size)) : std::nullopt;
    if (!bytes)
      return std::nullopt;
    part = std::move(*bytes);
  }
  return message;
}
