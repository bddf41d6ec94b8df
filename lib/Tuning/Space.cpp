//===- Space.cpp - The candidates of a search -----------------------------===//

#include "Tile/Tuning/Space.h"

#include "Tile/Dialect/Internals.h"
#include "Tile/Execution/Compiler.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Execution/HostTensor.h"
#include "Tile/Pipelines/Choices.h"
#include "Tile/Transforms/Utils/Assignment.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

static void assign(Candidate &candidate, StringRef name, int64_t value) {
  candidate.choice.set(name, value);
  candidate.pipeline.settings.clear();
  for (const auto &[each, number] : candidate.choice.settings)
    candidate.pipeline.settings.push_back(
        each + "=" + std::to_string(*number.getAsInteger()));
}

const Candidate *Space::find(const Choice &choice) const {
  std::string wanted = choice.identify();
  auto found = llvm::find_if(candidates, [&](const Candidate &each) {
    return each.choice.identify() == wanted;
  });
  return found == candidates.end() ? nullptr : &*found;
}

std::vector<Candidate> tile::vary(const Candidate &base,
                                  const ParameterGroup &group) {
  std::vector<Candidate> candidates = {base};
  for (const Parameter &parameter : group)
    for (const Candidate &each : std::exchange(candidates, {}))
      for (int64_t value : parameter.values)
        assign(candidates.emplace_back(each), parameter.name, value);
  return candidates;
}

std::vector<Candidate> tile::switchOff(const Candidate &base) {
  std::vector<Candidate> candidates;
  for (const llvm::cl::OptionEnumValue &entry : kOptimizations) {
    auto optimization = static_cast<Optimization>(entry.Value);
    if (!base.pipeline.allows(optimization))
      continue;
    Candidate &next = candidates.emplace_back(base);
    next.pipeline.disabled.push_back(optimization);
    next.choice.disabled.push_back(optimization);
  }
  return candidates;
}

namespace {
/// All declarations of one name.
struct Declared {
  int64_t defaultValue = 0;
  SetVector<int64_t> candidates;
  DenseSet<Operation *> launches;
};
using Declarations = std::map<std::string, Declared>;

class SpaceReader {
public:
  void read(func::FuncOp function) {
    for (ParamOp param : collect<ParamOp>(function)) {
      Declared &own = declared[param.getName().str()];
      if (!llvm::is_contained(names, param.getName()))
        names.push_back(param.getName().str());
      own.defaultValue = param.getDefaultValueAttr().getInt();
      own.candidates.insert_range(
          param.getCandidates().value_or(ArrayRef<int64_t>()));
      findLaunches(param, own.launches);
    }
  }

  Error replace(const Parameter &parameter, const PipelineOptions &options) {
    if (!declared.contains(parameter.name))
      return makeError("unknown parameter '" + parameter.name +
                       "'; the program has " +
                       (names.empty() ? "none" : llvm::join(names, ", ")));
    if (findSetting(options, parameter.name))
      return makeError("'" + parameter.name + "' is both set and to be tried");
    declared[parameter.name].candidates = {llvm::from_range, parameter.values};
    return Error::success();
  }

  Expected<Space> finish(llvm::MemoryBufferRef source,
                         const PipelineOptions &options) {
    Space space;
    space.triesSwitches = space.trustsFirst = true;
    Candidate base{{{}, options.disabled}, source, options, 0, {}};
    SmallVector<StringRef> open;
    for (const std::string &name : names) {
      if (std::optional<int64_t> value = findSetting(options, name)) {
        assign(base, name, *value);
        space.fixed[name] = std::to_string(*value);
      } else if (!declared[name].candidates.empty()) {
        assign(base, name, listValues(name).front());
        open.push_back(name);
      }
    }
    if (open.empty())
      return explainEmptiness(space);
    for (ParameterGroup &each : group(open)) {
      if (Error error = checkSize(each))
        return error;
      if (space.candidates.empty())
        space.candidates = vary(base, each);
      else
        space.laterGroups.push_back(std::move(each));
    }
    return space;
  }

private:
  /// Whatever holds or takes a value depends on it.
  static void findLaunches(ParamOp param, DenseSet<Operation *> &launches) {
    SetVector<Operation *> reached(llvm::from_range, param->getUsers());
    for (size_t next = 0; next < reached.size(); ++next) {
      Operation *op = reached[next];
      if (auto launch = op->getParentOfType<LaunchOp>()) {
        launches.insert(launch);
        continue;
      }
      op->walk([&](LaunchOp inner) { launches.insert(inner); });
      reached.insert_range(op->getUsers());
      if (op->hasTrait<OpTrait::IsTerminator>())
        reached.insert(op->getParentOp());
    }
  }

  /// The compiler has taken the settings, so they are well formed.
  static std::optional<int64_t> findSetting(const PipelineOptions &options,
                                            StringRef name) {
    for (StringRef text : llvm::reverse(options.settings)) {
      Assignment setting(text);
      if (int64_t value = 0;
          setting.name == name && !setting.value.getAsInteger(10, value))
        return value;
    }
    return std::nullopt;
  }

  SmallVector<int64_t> listValues(StringRef name) {
    const Declared &own = declared[name.str()];
    SmallVector<int64_t> values(own.candidates.getArrayRef());
    if (auto *at = llvm::find(values, own.defaultValue); at != values.end())
      std::rotate(values.begin(), at, at + 1);
    return values;
  }

  std::vector<ParameterGroup> group(ArrayRef<StringRef> open) {
    llvm::IntEqClasses classes(open.size());
    DenseMap<Operation *, unsigned> firstOfLaunch;
    for (auto [number, name] : llvm::enumerate(open))
      for (Operation *launch : declared[name.str()].launches)
        classes.join(number,
                     firstOfLaunch.try_emplace(launch, number).first->second);
    classes.compress();
    std::vector<ParameterGroup> groups(classes.getNumClasses());
    for (auto [number, name] : llvm::enumerate(open))
      groups[classes[number]].push_back({name.str(), listValues(name)});
    return groups;
  }

  static Error checkSize(const ParameterGroup &group) {
    size_t count = 1;
    for (const Parameter &each : group)
      count = llvm::SaturatingMultiply(count, each.values.size());
    if (count <= kMaxCandidates)
      return Error::success();
    return makeError(
        "the values of " +
        llvm::join(llvm::map_range(group, std::mem_fn(&Parameter::name)),
                   ", ") +
        " have more than " + Twine(kMaxCandidates) +
        " combinations; narrow them with --set or --try");
  }

  Error explainEmptiness(const Space &space) const {
    std::string text = "there is nothing to tune: ";
    if (names.empty())
      return makeError(text + "the program has no 'tile.param'");
    auto reasons = llvm::map_range(names, [&](const std::string &name) {
      return "'" + name +
             (space.fixed.contains(name) ? "' is set" : "' has no candidates");
    });
    return makeError(text + llvm::join(reasons, ", ") +
                     "; give values with --try");
  }

  /// In the program's order.
  std::vector<std::string> names;
  Declarations declared;
};
} // namespace

Expected<Space> tile::readSpace(llvm::MemoryBufferRef source,
                                const ProgramOptions &options,
                                ArrayRef<Parameter> values) {
  SpaceReader reader;
  Compiler compiler(source, options.pipeline, {});
  std::string name = options.function;
  Signature signature;
  if (Error error = compiler.load(
          name, signature, [&] { return findGpu(options.device, options.gpu); },
          [&](func::FuncOp function) { reader.read(function); }))
    return error;
  for (const Parameter &parameter : values)
    if (Error error = reader.replace(parameter, options.pipeline))
      return error;
  Expected<Space> space = reader.finish(source, options.pipeline);
  if (space) {
    space->signature = std::move(signature);
    space->sharesSource = true;
  }
  return space;
}
