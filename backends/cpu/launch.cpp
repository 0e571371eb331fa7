#include "backends/cpu/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "backends/cpu/arena.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/trap.h"
#include "lowering/loops/traversal.h"
#include "targets/run_error.h"

namespace tgauge::cpu {
namespace {

using namespace loops;

struct Placement {
  bool at_end;
  /// Fills all that the program hasn't written. The two differ in every bit.
  char poison;
};

constexpr Placement kFirstRun{true, '\xa5'};
constexpr Placement kSecondRun{false, '\x5a'};

[[noreturn]] void misuse(const std::string& message) {
  throw RunError(Verdict::MemoryError, message);
}

bool is_all(std::string_view bytes, char poison) {
  return bytes.empty() || (bytes.front() == poison && bytes.starts_with(bytes.substr(1)));
}

/// UBSan looks for a signature in front of a called function, where there may be no page.
[[clang::no_sanitize("function")]] void call(codegen::Entry entry, void* const* storages,
                                             volatile int32_t* running_kernel) {
  entry(storages, running_kernel, run_in_threads);
}

/// In bytes. A storage that is local, or that nothing uses, needs none.
Ints sizes_of(const Program& program) {
  const std::vector<bool> used = used_storages(program);
  Ints sizes;
  for (const Storage& storage : program.storages)
    sizes.push_back(used[sizes.size()] && !storage.is_local ? storage.bytes() : 0);
  return sizes;
}

class Launcher {
 public:
  Launcher(const Program& program, const std::vector<Tensor>& inputs)
      : program_(program),
        contents_(initial_contents(program, inputs)),
        sizes_(sizes_of(program)),
        arena_(sizes_),
        addresses_(sizes_.size()) {}

  void prepare(Placement placement) {
    for (size_t id = 0; id < addresses_.size(); ++id) place(id, placement);
  }

  void execute(codegen::Entry entry) {
    volatile int32_t kernel = 0;
    if (const auto address = faulting_address([&] { call(entry, addresses_.data(), &kernel); })) {
      misuse(fmt::format("{}: {}", program_.kernels.at(kernel).label, describe_access(*address)));
    }
  }

  /// The bytes of each output.
  std::vector<std::string> run(codegen::Entry entry, Placement placement) {
    prepare(placement);
    execute(entry);
    for (size_t id = 0; id < addresses_.size(); ++id) check_slack(id, placement);

    std::vector<std::string> outputs;
    outputs.reserve(program_.outputs.size());
    for (const BufferId id : program_.outputs) {
      outputs.emplace_back(bytes(index_of(program_.buffer(id).storage)));
    }
    return outputs;
  }

 private:
  std::string_view bytes(size_t id) const {
    return {static_cast<const char*>(addresses_[id]), static_cast<size_t>(sizes_[id])};
  }

  void place(size_t id, Placement placement) {
    const std::span<char> pages = arena_.pages(id);
    char* start = pages.data() + (placement.at_end ? pages.size() - bytes(id).size() : 0);
    addresses_[id] = start;
    if (pages.empty()) return;
    if (contents_[id] != nullptr) arena_.set_writable(id, true);
    std::ranges::fill(pages, placement.poison);
    if (contents_[id] == nullptr) return;
    std::ranges::copy(contents_[id]->bytes(), start);
    arena_.set_writable(id, false);
  }

  /// The slack is the part of a storage's pages that it doesn't fill.
  void check_slack(size_t id, Placement placement) const {
    const std::string_view pages(arena_.pages(id).data(), arena_.pages(id).size());
    const size_t used = bytes(id).size();
    const std::string_view slack = pages.substr(placement.at_end ? 0 : used, pages.size() - used);
    if (is_all(slack, placement.poison)) return;
    misuse(fmt::format("a write lands {} of {}",
                       placement.at_end ? "before the start" : "past the end",
                       program_.storages[id].name));
  }

  std::string describe_access(const char* address) const {
    const std::optional<size_t> id = arena_.owner_of(address);
    if (!id) return "an access lands far from any buffer";
    const Storage& storage = program_.storages[*id];
    const ptrdiff_t offset = address - bytes(*id).data();
    if (offset >= 0 && offset < storage.bytes())
      return "a write to " + storage.name + ", which is read-only";
    return fmt::format("an access lands {} of {}, which has {}",
                       offset < 0 ? "before the start" : "past the end", storage.name,
                       counted(storage.size, "element"));
  }

  const Program& program_;
  std::vector<const Tensor*> contents_;
  Ints sizes_;
  Arena arena_;
  std::vector<void*> addresses_;
};

void check_same(const Buffer& output, std::string_view first, std::string_view second) {
  if (first == second) return;
  const size_t width = byte_size(output.type.dtype);
  const size_t position = (std::ranges::mismatch(first, second).in1 - first.begin()) / width;
  const bool untouched = is_all(first.substr(position * width, width), kFirstRun.poison) &&
                         is_all(second.substr(position * width, width), kSecondRun.poison);
  misuse(fmt::format("the output {}{} {}", output.name,
                     list_text(coordinates_of(position, output.type.shape)),
                     untouched ? "is never written" : "depends on memory that was never written"));
}

}  // namespace

std::vector<Tensor> launch(const Program& program, codegen::Entry entry,
                           const std::vector<Tensor>& inputs) {
  Launcher launcher(program, inputs);
  std::vector<std::string> first = launcher.run(entry, kFirstRun);
  const std::vector<std::string> second = launcher.run(entry, kSecondRun);

  std::vector<Tensor> outputs;
  for (size_t i = 0; i < first.size(); ++i) {
    const Buffer& output = program.buffer(program.outputs[i]);
    check_same(output, first[i], second[i]);
    outputs.emplace_back(output.type, std::move(first[i]));
  }
  return outputs;
}

std::vector<double> time_runs(const Program& program, codegen::Entry entry,
                              const std::vector<Tensor>& inputs) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kLeastRuns = 3;
  constexpr size_t kMostRuns = 1000;
  constexpr auto kEnough = std::chrono::milliseconds(30);
  Launcher launcher(program, inputs);
  launcher.prepare(kSecondRun);
  launcher.execute(entry);

  std::vector<double> seconds;
  const Clock::time_point deadline = Clock::now() + kEnough;
  while (seconds.size() < kLeastRuns || (seconds.size() < kMostRuns && Clock::now() < deadline)) {
    const Clock::time_point start = Clock::now();
    launcher.execute(entry);
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  return seconds;
}

}  // namespace tgauge::cpu
