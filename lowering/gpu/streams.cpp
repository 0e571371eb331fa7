#include "lowering/gpu/streams.h"

#include <algorithm>
#include <array>

namespace tgauge::gpu {
namespace {

using namespace loops;
using enum HostCommand::Kind;

class Planner {
 public:
  Planner(const Module& module, Fault fault)
      : module_(module), fault_(fault), histories_(module.program.storages.size()) {}

  std::vector<HostCommand> plan() && {
    for (size_t number = 0; number < module_.kernels.size(); ++number) launch(number);
    const Program& program = module_.program;
    for (size_t output = 0; output < program.outputs.size(); ++output) {
      const StorageId id = program.buffer(program.outputs[output]).storage;
      if (program.storage(id).size == 0) continue;
      upload(id);
      add({Download, output, kCopyStream}, {.reads = {id}});
    }
    return std::move(plan_);
  }

 private:
  /// The number of a command for each stream.
  using Latest = std::array<std::optional<size_t>, kLastKernelStream + 1>;

  struct History {
    std::optional<size_t> writer;
    Latest readers;
  };

  void upload(StorageId id) {
    if (module_.program.storage(id).role != Role::Result && !histories_[index_of(id)].writer)
      add({Upload, index_of(id), kCopyStream}, {.writes = {id}});
  }

  void launch(size_t number) {
    const DeviceKernel& kernel = module_.kernels[number];
    for (const StorageId id : kernel.uses.reads) upload(id);
    HostCommand command{Launch, number, kernel.stream};
    for (const StorageId id : kernel.captured) {
      const bool is_dropped =
          fault_ == Fault::DroppedCapture && module_.program.storage(id).role == Role::Constant;
      command.arguments.push_back(is_dropped ? std::nullopt : std::optional(id));
    }
    add(std::move(command), kernel.uses);
  }

  Latest conflicts(const Uses& uses) const {
    Latest latest;
    const auto note = [&](std::optional<size_t> command) {
      if (command)
        latest[plan_[*command].stream] = std::max(latest[plan_[*command].stream], command);
    };
    for (const StorageId id : uses.reads) note(histories_[index_of(id)].writer);
    for (const StorageId id : uses.writes) {
      note(histories_[index_of(id)].writer);
      // The storage may have held another value, which is still being read.
      if (fault_ != Fault::ReuseWithoutWait)
        std::ranges::for_each(histories_[index_of(id)].readers, note);
    }
    return latest;
  }

  void add(HostCommand command, const Uses& uses) {
    const Latest needed = conflicts(uses);
    Latest& awaited = awaited_[command.stream];
    for (size_t other = 0; other < needed.size(); ++other) {
      if (other == command.stream || needed[other] <= awaited[other]) continue;
      awaited[other] = needed[other];
      command.after.push_back(*needed[other]);
      plan_[*needed[other]].is_awaited = true;
    }
    for (const StorageId id : uses.reads)
      histories_[index_of(id)].readers[command.stream] = plan_.size();
    for (const StorageId id : uses.writes) histories_[index_of(id)] = {plan_.size()};
    plan_.push_back(std::move(command));
  }

  const Module& module_;
  Fault fault_;
  std::vector<History> histories_;
  /// What each stream has waited for already.
  std::array<Latest, kLastKernelStream + 1> awaited_;
  std::vector<HostCommand> plan_;
};

}  // namespace

std::vector<HostCommand> plan_for(const Module& module, Fault fault) {
  return Planner(module, fault).plan();
}

}  // namespace tgauge::gpu
