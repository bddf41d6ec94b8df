//===- Cache.cpp - Compiled code on disk ----------------------------------===//

#include "Tile/Execution/Cache.h"

#include "Tile/Pipelines/Files.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/BinaryFormat/MsgPackWriter.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

#include <fstream>
#include <link.h>

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;

/// How often the folder is pruned while as many bytes are stored as it may
/// hold.
static constexpr uint64_t kPrunesPerTurnover = 16;

static std::string hash(StringRef bytes) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)));
}

static std::string pack(const Cache::Strings &strings) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::msgpack::Writer writer(stream);
  for (StringRef each : strings)
    writer.write(each);
  return bytes;
}

static Cache::Strings unpack(StringRef bytes) {
  Cache::Strings strings;
  llvm::msgpack::Reader reader(bytes);
  llvm::msgpack::Object object;
  while (llvm::expectedToOptional(reader.read(object)).value_or(false))
    strings.emplace_back(object.Raw);
  return strings;
}

/// The ELF notes, and so the build ID, of the loaded file that holds `code`.
/// The file on disk may have been replaced since.
static std::string identifyBuild(const void *code) {
  struct Search {
    uintptr_t address;
    std::string notes;
  } search{reinterpret_cast<uintptr_t>(code), {}};
  auto visit = [](dl_phdr_info *file, size_t, void *state) -> int {
    auto &[address, notes] = *static_cast<Search *>(state);
    bool holdsAddress = false;
    notes.clear();
    for (const auto &segment : ArrayRef(file->dlpi_phdr, file->dlpi_phnum)) {
      uintptr_t start = file->dlpi_addr + segment.p_vaddr;
      holdsAddress |=
          segment.p_type == PT_LOAD && address - start < segment.p_memsz;
      if (segment.p_type == PT_NOTE)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers
        notes.append(reinterpret_cast<const char *>(start), segment.p_memsz);
    }
    return holdsAddress;
  };
  dl_iterate_phdr(visit, &search);
  return search.notes;
}

static std::string identifyPtxas() {
  std::string path = findPtxas().value_or("");
  fs::file_status file;
  if (fs::status(path, file))
    return path;
  return pack({path, std::to_string(file.getSize()),
               std::to_string(
                   file.getLastModificationTime().time_since_epoch().count())});
}

static std::string identifyHost() {
  Cache::Strings facts;
  for (const auto &[feature, isPresent] : llvm::sys::getHostCPUFeatures())
    if (isPresent)
      facts.emplace_back(feature);
  llvm::sort(facts);
  facts.emplace_back(llvm::sys::getHostCPUName());
  return pack(facts);
}

Cache::Cache(CacheOptions options, Strings key) : options(std::move(options)) {
  llvm::append_values(
      key, identifyBuild(reinterpret_cast<const void *>(&hash)),
      identifyBuild(reinterpret_cast<const void *>(&mlir::verify)),
      identifyBuild(reinterpret_cast<const void *>(&llvm::sys::getHostCPUName)),
      identifyPtxas(), identifyHost());
  digest = hash(pack(key));
  // pruneCache removes no file that lacks this prefix.
  path = this->options.folder + "/llvmcache-" + digest;
}

std::optional<Cache::Strings> Cache::load() const {
  // A volatile file is read, where a mapped one would fault if it were cut.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  auto [sum, bytes] = (*file)->getBuffer().split('\n');
  if (sum != hash(bytes))
    return std::nullopt;
  return unpack(bytes);
}

/// Counts a new entry, and tells whether the folder has grown by `slack` bytes
/// since the last call that said so. A file gets a byte for each block of the
/// disk, since processes can append to it with no lock.
static bool hasGrown(const std::string &folder, uint64_t bytes,
                     uint64_t slack) {
  constexpr uint64_t kBlock = 4096;
  std::string path = folder + "/growth";
  std::ofstream(path, std::ios::app)
      << std::string(llvm::divideCeil(bytes, kBlock), '.');
  uint64_t blocks = 0;
  if (!fs::file_size(path, blocks) && blocks != 0 && blocks * kBlock <= slack)
    return false;
  std::ignore = fs::remove(path);
  return true;
}

llvm::Error Cache::store(const Strings &entry) const {
  if (std::error_code code = fs::create_directories(options.folder))
    return llvm::createFileError(options.folder, code);
  std::string bytes = pack(entry);
  if (llvm::Error error = writeFile(path, hash(bytes) + '\n' + bytes))
    return error;
  // Pruning reads the whole folder, so it leaves room for many entries.
  uint64_t slack = options.maxBytes / kPrunesPerTurnover;
  if (!hasGrown(options.folder, bytes.size(), slack))
    return llvm::Error::success();
  llvm::CachePruningPolicy policy;
  policy.Interval = policy.Expiration = std::chrono::seconds(0);
  // To the policy, 0 is no bound.
  policy.MaxSizeBytes = std::max<uint64_t>(options.maxBytes - slack, 1);
  llvm::pruneCache(options.folder, policy);
  return llvm::Error::success();
}
