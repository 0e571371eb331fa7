#include "ir/case/schedule.h"

#include <algorithm>
#include <array>
#include <set>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/base/text.h"

namespace tgauge {
namespace {

using enum StepKind;

constexpr StepForm::Count kOne{1, 1};
constexpr StepForm::Count kTwo{2, 2};
constexpr StepForm::Count kOptional{0, 1};

constexpr auto kForms = std::to_array<StepForm>({
    {.kind = Layout, .name = "layout", .sizes = {1, limits::kRank}},
    {.kind = ChannelsLast, .name = "channels-last"},
    {.kind = PadRows, .name = "pad-rows", .sizes = kOne},
    {.kind = Inline, .name = "inline"},
    {.kind = Fuse, .name = "fuse", .loops = kOptional, .sizes = kOptional},
    {.kind = Fission, .name = "fission", .loops = kOne},
    {.kind = Split, .name = "split", .loops = kOne, .sizes = kOne, .has_tail = true},
    {.kind = Tile, .name = "tile", .loops = kTwo, .sizes = kTwo, .has_tail = true},
    {.kind = Reorder, .name = "reorder", .loops = {2, 4 * limits::kRank}},
    {.kind = Parallel, .name = "parallel", .loops = kOne},
    {.kind = Unroll, .name = "unroll", .loops = kOne},
    {.kind = Vectorise, .name = "vectorise", .loops = kOne, .sizes = kOptional, .has_tail = true},
    {.kind = Promote, .name = "promote", .loops = kOne, .has_value = true},
    {.kind = Blocks, .name = "blocks", .loops = kOne},
    {.kind = Threads, .name = "threads", .sizes = kOne},
    {.kind = Shuffle, .name = "shuffle", .loops = kOne},
    {.kind = Atomic, .name = "atomic", .loops = kOne},
    {.kind = Mma, .name = "mma"},
    {.kind = Tma, .name = "tma", .loops = kOne, .sizes = {0, 3}, .has_value = true},
    {.kind = Stream, .name = "stream", .sizes = kOne},
});

void check_count(const StepForm& form, std::string_view key, StepForm::Count wanted, size_t given) {
  if (given >= wanted.least && given <= wanted.most) return;
  require(wanted.most > 0, "{} takes no \"{}\"", form.name, key);
  require(wanted.least < wanted.most, "{} needs {} in \"{}\", not {}", form.name, wanted.least, key,
          given);
  reject("{} needs {} to {} in \"{}\", not {}", form.name, wanted.least, wanted.most, key, given);
}

}  // namespace

std::span<const StepForm> step_forms() { return kForms; }

void check_form(const Step& step) {
  const StepForm& form = kForms[static_cast<size_t>(step.kind)];
  check_count(form, "loops", form.loops, step.loops.size());
  check_count(form, "sizes", form.sizes, step.sizes.size());
  require(std::set(step.loops.begin(), step.loops.end()).size() == step.loops.size(),
          "\"loops\" names a loop twice");
  const int64_t least = step.kind == Layout ? 0 : 1;
  for (const int64_t size : step.sizes) {
    require(size >= least && size <= limits::kStepSize, "\"sizes\" must be from {} to {}, not {}",
            least, limits::kStepSize, size);
  }
  require(form.has_tail || !step.masked, "{} has no tail to mask", form.name);
  require(form.has_value || step.value.empty(), "{} takes no \"value\"", form.name);
  require(!form.has_value || !step.value.empty(), "{} needs a \"value\"", form.name);
}

std::string to_string(const Step& step) {
  std::string text(to_string(step.kind));
  if (!step.value.empty()) text += fmt::format(" {} in", step.value);
  text += " " + step.at;
  for (const std::string& loop : step.loops) text += " " + loop;
  if (!step.sizes.empty())
    text +=
        " by " + (step.sizes.size() == 1 ? std::to_string(step.sizes[0]) : list_text(step.sizes));
  return step.masked ? text + ", masked" : text;
}

std::vector<std::string> choices_of(const Schedule& schedule) {
  std::vector<std::string> choices = schedule.passes;
  for (const Step& step : schedule.steps) choices.push_back(to_string(step));
  return choices;
}

}  // namespace tgauge
