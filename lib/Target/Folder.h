//===- Folder.h - Files for an assembler or a linker ------------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_FOLDER_H
#define TILE_LIB_TARGET_FOLDER_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

#include <fstream>

namespace mlir::tile {

/// A temporary folder, whose failures are errors at a location.
class Folder {
public:
  explicit Folder(Location loc) : loc(loc) {}
  Folder(const Folder &) = delete;
  Folder &operator=(const Folder &) = delete;
  ~Folder() {
    if (!path.empty())
      std::ignore = llvm::sys::fs::remove_directories(path);
  }

  LogicalResult create() {
    SmallString<128> made;
    if (std::error_code error =
            llvm::sys::fs::createUniqueDirectory("tile", made))
      return emitError(loc)
             << "cannot make a temporary folder: " << error.message();
    path = made.str();
    return success();
  }

  std::string getPath(StringRef name) const { return path + "/" + name.str(); }

  LogicalResult write(StringRef name, StringRef bytes) const {
    // LLVM's streams would end the process on a full disk.
    std::ofstream file(getPath(name), std::ios::binary);
    file << std::string_view(bytes);
    file.close();
    if (!file)
      return emitError(loc) << "cannot write " << getPath(name) << ": "
                            << llvm::errnoAsErrorCode().message();
    return success();
  }

  /// Empty if there is no such file.
  std::string read(StringRef name) const {
    auto buffer = llvm::MemoryBuffer::getFile(getPath(name));
    return buffer ? (*buffer)->getBuffer().str() : "";
  }

private:
  Location loc;
  std::string path;
};

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_FOLDER_H
