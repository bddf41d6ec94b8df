//===- Remarks.cpp - The one channel for remarks --------------------------===//

#include "Tile/Support/Remarks.h"

#include "mlir/IR/Remarks.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr StringLiteral kCategory = "tile";

/// Whether an engine has taken the remark.
static bool offer(decltype(remark::passed) &start, Location loc, Topic topic,
                  const Twine &text) {
  auto said =
      start(loc, remark::RemarkOpts::name(topic.name).category(kCategory));
  if (said)
    said << StringRef(text.str());
  return static_cast<bool>(said);
}

static void showByDefault(Location loc, Topic topic, const Twine &text) {
  if (!topic.isShownByDefault)
    return;
  InFlightDiagnostic said = emitRemark(loc, text);
  said.getUnderlyingDiagnostic()->getMetadata().append(
      {DiagnosticArgument(StringRef(kCategory)),
       DiagnosticArgument(StringRef(topic.name))});
}

void tile::remarkApplied(Location loc, Topic topic, const Twine &what) {
  offer(remark::passed, loc, topic, what);
}

void tile::remarkMissed(Location loc, Topic topic, const Twine &why) {
  if (!offer(remark::missed, loc, topic, why))
    showByDefault(loc, topic, why);
}

void tile::remarkAnalysis(Location loc, Topic topic, const Twine &what) {
  if (!offer(remark::analysis, loc, topic, what))
    showByDefault(loc, topic, what);
}

StringRef tile::getTopicName(Diagnostic &diagnostic) {
  ArrayRef<DiagnosticArgument> tags = diagnostic.getMetadata();
  return tags.size() == 2 && llvm::to_string(tags[0]) == kCategory
             ? tags[1].getAsString()
             : "";
}
