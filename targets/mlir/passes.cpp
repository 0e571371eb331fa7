#include "targets/mlir/passes.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <sstream>
#include <utility>

#include "ir/base/error.h"
#include "targets/mlir/pass_table.h"

namespace tgauge::mlir {
namespace {

constexpr size_t kMostDrawnPasses = 10;

/// What takes a module from each level to the next.
constexpr std::array<std::string_view, kLevelNames.size()> kLowerings = {
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)",
    "",
    "one-shot-bufferize{bufferize-function-boundaries=true "
    "function-boundary-type-conversion=identity-layout-map}",
    "",
    "convert-linalg-to-loops,lower-affine",
    "",
    "convert-vector-to-scf,expand-strided-metadata,lower-affine,convert-math-to-funcs,"
    "convert-math-to-llvm,convert-math-to-libm,convert-scf-to-cf,convert-vector-to-llvm,convert-to-"
    "llvm,"
    "reconcile-unrealized-casts"};

std::string_view to_string(Level level) { return kLevelNames[static_cast<size_t>(level)]; }

struct Pass {
  const PassRow* row;
  Level level;
  std::map<std::string_view, std::string_view> options;

  /// As `mlir-opt` takes it.
  std::string text() const {
    std::vector<std::string> settings;
    settings.reserve(options.size());
    for (const auto& [name, value] : options) settings.push_back(fmt::format("{}={}", name, value));
    return std::string(row->name) + (settings.empty() ? "" : "{" + join(settings, " ") + "}");
  }
};

/// The entry of `known` that `name_of` calls `name`.
template <class Range, class NameOf>
const auto& named(std::string_view kind, std::string_view name, const Range& known,
                  NameOf name_of) {
  Names names;
  for (const auto& entry : known) {
    names.push_back(std::invoke(name_of, entry));
    if (names.back() == name) return entry;
  }
  reject("unknown {} {}; {}", kind, in_quotes(name),
         names.empty() ? "leave it out" : suggestion(name, names));
}

/// Cuts `text` at the first `mark`, and gives what followed that.
std::optional<std::string_view> cut_at(char mark, std::string_view& text) {
  const size_t position = text.find(mark);
  if (position == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, position)).substr(position + 1);
}

void read_options(std::string_view text, Pass& pass) {
  require(text.ends_with('}'), "its options must end with \"}}\"");
  std::istringstream settings(std::string(text.substr(0, text.size() - 1)));
  for (std::string setting; settings >> setting;) {
    std::string_view name = setting;
    const std::string_view value = cut_at('=', name).value_or("true");
    const PassOption& option = named("option", name, pass.row->options, &PassOption::name);
    pass.options[option.name] = named("value", value, option.values, std::identity());
  }
}

Pass parse_pass(std::string_view text) {
  const std::optional<std::string_view> level = cut_at('@', text);
  const std::optional<std::string_view> options = cut_at('{', text);
  const PassRow& row = named("pass", text, pass_table(), &PassRow::name);
  Pass pass{&row, row.levels.front()};
  at_place("the pass " + in_quotes(row.name), [&] {
    if (level)
      pass.level = named("level", *level, row.levels, [](Level at) { return to_string(at); });
    if (options) read_options(*options, pass);
  });
  for (const PassOption& option : row.options) {
    if (option.needed) pass.options.emplace(option.name, option.values.front());
  }
  return pass;
}

/// Loops take the form that the passes work on.
std::string_view loop_conversion(const std::vector<Pass>& passes) {
  if (std::ranges::count(passes, Level::Affine, &Pass::level) > 0)
    return "convert-linalg-to-affine-loops";
  const auto is_parallel = [](const Pass& pass) {
    return pass.row->name.starts_with("scf-parallel");
  };
  return std::ranges::any_of(passes, is_parallel) ? "convert-linalg-to-parallel-loops" : "";
}

}  // namespace

std::string pipeline_text(const Passes& optional) {
  std::vector<Pass> passes;
  for (const std::string& text : optional) passes.push_back(parse_pass(text));
  std::vector<std::string> steps;
  for (size_t i = 0; i < kLowerings.size(); ++i) {
    const auto level = static_cast<Level>(i);
    for (const Pass& pass : passes) {
      if (pass.level != level) continue;
      steps.push_back(pass.row->on_module ? pass.text() : "func.func(" + pass.text() + ")");
    }
    steps.emplace_back(level == Level::Memref ? loop_conversion(passes) : kLowerings[i]);
  }
  std::erase(steps, "");
  return "builtin.module(" + join(steps, ",") + ")";
}

Passes draw_passes(uint64_t seed) {
  // The standard fixes this engine's numbers, though not its distributions'.
  std::mt19937_64 random(seed);
  const auto pick = [&](const auto& list) -> const auto& { return list[random() % list.size()]; };

  // Some levels are left out, so that the passes of the others meet more often.
  std::vector<Pass> candidates;
  while (candidates.empty()) {
    const uint64_t levels = random();
    for (const PassRow& row : pass_table()) {
      for (const Level level : row.levels) {
        if (((levels >> static_cast<unsigned>(level)) & 1U) != 0)
          candidates.push_back({&row, level});
      }
    }
  }
  std::multimap<Level, Pass> drawn;
  for (size_t count = 1 + (random() % kMostDrawnPasses); drawn.size() < count;) {
    const Pass& chosen = pick(candidates);
    Pass& pass = drawn.emplace(chosen.level, chosen)->second;
    for (const PassOption& option : pass.row->options) {
      if (option.needed || random() % 2 == 0) pass.options[option.name] = pick(option.values);
    }
  }
  Passes passes;
  for (const auto& [level, pass] : drawn) {
    const bool is_usual = pass.level == pass.row->levels.front();
    passes.push_back(is_usual ? pass.text()
                              : fmt::format("{}@{}", pass.text(), to_string(pass.level)));
  }
  return passes;
}

}  // namespace tgauge::mlir
