//===- Files.cpp - Writing a file whole or not at all ---------------------===//

#include "Tile/Pipelines/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

using namespace mlir;
using llvm::Error;
namespace fs = llvm::sys::fs;
using Writer = function_ref<Error(raw_ostream &)>;

/// Linux's limit on a chain of symbolic links.
static constexpr int kMaxLinks = 40;

static Error writeAndClose(StringRef path, llvm::raw_fd_ostream &stream,
                           Writer write) {
  Error error = write(stream);
  // Some file systems report a full disk only now.
  if (path == "-")
    stream.flush();
  else
    stream.close();
  std::error_code code = stream.error();
  stream.clear_error();
  if (error || !code)
    return error;
  return llvm::createFileError(path, code);
}

/// Where a link leads, whether or not a file is there yet.
static std::string followLinks(StringRef path) {
  std::filesystem::path place = path.str();
  std::error_code code;
  for (int links = 0;
       links < kMaxLinks && std::filesystem::is_symlink(place, code); ++links)
    place = place.parent_path() / std::filesystem::read_symlink(place, code);
  return place;
}

static Error replace(StringRef path, const fs::file_status &old, Writer write) {
  std::string place = followLinks(path);
  SmallString<128> temporary;
  int file = -1;
  std::error_code code = fs::exists(old)
                             ? fs::access(place, fs::AccessMode::Write)
                             : std::error_code();
  if (!code)
    code = fs::createUniqueFile(place + ".%%%%%%.tmp", file, temporary);
  if (code)
    return llvm::createFileError(path, code);
  if (fs::exists(old))
    std::ignore = fs::setPermissions(file, old.permissions());
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
  Error error = writeAndClose(path, stream, write);
  if (!error)
    code = fs::rename(temporary, place);
  if (error || code)
    std::ignore = fs::remove(temporary);
  return code ? llvm::createFileError(path, code) : std::move(error);
}

Error tile::writeFile(StringRef path, Writer write) {
  fs::file_status old;
  std::ignore = fs::status(path, old);
  // These name a descriptor, which may be open on a file.
  bool isStream = path == "-" || path == "/dev/stdout" ||
                  path == "/dev/stderr" || path.starts_with("/dev/fd/");
  if (!isStream && (!fs::exists(old) || fs::is_regular_file(old)))
    return replace(path, old, write);
  std::error_code code;
  llvm::raw_fd_ostream stream(path, code);
  return code ? llvm::createFileError(path, code)
              : writeAndClose(path, stream, write);
}

Error tile::writeFile(StringRef path, StringRef bytes) {
  return writeFile(path, [&](raw_ostream &stream) {
    stream << bytes;
    return Error::success();
  });
}
