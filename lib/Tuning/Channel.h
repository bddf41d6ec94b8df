//===- Channel.h - Messages between a tuner and its worker ------*- C++ -*-===//
//
// Both ends are the same build of Tile, so structs travel as their bytes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TUNING_CHANNEL_H
#define TILE_LIB_TUNING_CHANNEL_H

#include "Screening.h"

namespace mlir::tile {

using Message = std::vector<std::string>;

/// The first part of a request. The second is the number of a workload.
enum class Request : uint8_t {
  /// Then come the layout and the bytes of each argument.
  HoldChecked,
  HoldTimed,
  /// Then comes a build. The reply has a hash of the results, or the seconds of
  /// one call.
  Run,
  Time,
  /// The reply has the bytes of each argument that the last run has written.
  Fetch,
};

template <typename T>
StringRef toBytes(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof(T)};
}
template <typename T>
T fromBytes(StringRef bytes) {
  T value;
  llvm::copy(bytes.take_front(sizeof(T)), reinterpret_cast<char *>(&value));
  return value;
}

Message encode(const Build &build);
/// Its source stays in `parts`.
Build decode(ArrayRef<std::string> parts);

/// A transfer fails if the other end is gone, or when `keepsWaiting` says no.
class Channel {
public:
  Channel(int socket, std::function<bool()> keepsWaiting)
      : socket(socket), keepsWaiting(std::move(keepsWaiting)) {}

  bool send(ArrayRef<StringRef> parts) const;
  std::optional<Message> receive() const;

private:
  bool write(StringRef bytes) const;
  std::optional<std::string> read(size_t size) const;
  bool mayRetry(int16_t event) const;

  int socket;
  std::function<bool()> keepsWaiting;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_CHANNEL_H
