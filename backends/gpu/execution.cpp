#include "backends/gpu/execution.h"

#include <algorithm>
#include <bit>
#include <chrono>

namespace tgauge::gpu {
namespace {

using namespace loops;
using Kind = HostCommand::Kind;

/// The driver numbers none as 0, `first` bytes as 1, twice as many as 2, and so on.
uint32_t choice_of(int64_t bytes, int64_t first) {
  return std::bit_width(static_cast<uint64_t>(bytes / first));
}

EncodeTiled arguments_for(const TensorMap& map) {
  return {.data_type = static_cast<uint32_t>(map.element),
          .base = static_cast<Address>(map.base),
          .dims = {map.dims.begin(), map.dims.end()},
          .strides = {map.strides.begin(), map.strides.end()},
          .box = {map.box.begin(), map.box.end()},
          .element_strides = {map.element_strides.begin(), map.element_strides.end()},
          .interleave = choice_of(map.interleave, 16),
          .swizzle = choice_of(map.swizzle, 32),
          .l2_promotion = choice_of(map.l2_promotion, 64),
          .fill = map.fills_nan ? 1U : 0U};
}

}  // namespace

const Descriptor& Descriptors::of(const TensorMap& map) {
  const auto found = std::ranges::find(known_, map, &std::pair<TensorMap, Descriptor>::first);
  if (found != known_.end()) return found->second;
  if (const auto rule = broken_rule(map, device_.architecture()))
    throw DeviceError(DeviceError::Kind::BadCall, "a tensor map breaks a rule: " + *rule);
  return known_.emplace_back(map, device_.encode(arguments_for(map))).second;
}

Execution::Execution(Device& device, const Module& module, const std::string& ptx)
    : device_(device), module_(module), descriptors_(device) {
  device.clear();
  device.load(ptx);
  for (const StorageId id : module.allocations()) {
    const Storage& storage = module.program.storage(id);
    addresses_[id] =
        device.allocate(std::max<int64_t>(storage.bytes(), 1), printable(storage.name));
  }
}

Launch Execution::launch_of(const HostCommand& command) {
  const DeviceKernel& kernel = module_.kernels[command.subject];
  Launch launch{
      kernel.name, {static_cast<uint32_t>(kernel.blocks)}, {static_cast<uint32_t>(kernel.threads)}};
  for (const std::optional<StorageId> id : command.arguments) {
    const auto bytes =
        std::bit_cast<std::array<char, sizeof(Address)>>(id ? addresses_.at(*id) : Address{});
    launch.arguments.emplace_back(bytes.begin(), bytes.end());
  }
  for (BoundMap bound : kernel.maps) {
    bound.map.base += static_cast<int64_t>(addresses_.at(bound.storage));
    const Descriptor& bytes = descriptors_.of(bound.map);
    launch.arguments.emplace_back(bytes.begin(), bytes.end());
  }
  return launch;
}

void Execution::follow_plan(const std::function<void(const HostCommand&, Stream)>& queue) {
  for (size_t number = 0; number < module_.plan.size(); ++number) {
    const HostCommand& command = module_.plan[number];
    const auto stream = static_cast<Stream>(command.stream);
    for (const size_t earlier : command.after) device_.wait(stream, static_cast<Event>(earlier));
    queue(command, stream);
    if (command.is_awaited) device_.record(static_cast<Event>(number), stream);
  }
}

std::vector<Tensor> Execution::run(const std::vector<Tensor>& inputs) {
  const Program& program = module_.program;
  const std::vector<const Tensor*> contents = initial_contents(program, inputs);
  std::vector<std::string> results;
  results.reserve(program.outputs.size());
  for (const BufferId id : program.outputs)
    results.emplace_back(program.storage_of(id).bytes(), '\0');

  follow_plan([&](const HostCommand& command, Stream stream) {
    const size_t subject = command.subject;
    if (command.kind == Kind::Launch) return device_.launch(launch_of(command), stream);
    if (command.kind == Kind::Upload)
      return device_.upload(addresses_.at(static_cast<StorageId>(subject)),
                            contents[subject]->bytes(), stream);
    device_.download(results[subject],
                     addresses_.at(program.buffer(program.outputs[subject]).storage), stream);
  });
  device_.synchronise();

  std::vector<Tensor> outputs;
  outputs.reserve(results.size());
  for (std::string& bytes : results)
    outputs.emplace_back(program.buffer(program.outputs[outputs.size()]).type, std::move(bytes));
  return outputs;
}

std::vector<double> Execution::time_kernels() {
  const auto queue = [&] {
    follow_plan([&](const HostCommand& command, Stream stream) {
      if (command.kind == Kind::Launch) device_.launch(launch_of(command), stream);
    });
  };
  const bool has_one_stream = std::ranges::all_of(module_.kernels, [&](const DeviceKernel& kernel) {
    return kernel.stream == module_.kernels.front().stream;
  });
  return time_on(device_, [&] {
    queue();
    // The plan orders one run, and not the next after it.
    if (!has_one_stream) device_.synchronise();
  });
}

std::vector<double> time_on(Device& device, const std::function<void()>& queue) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kTries = 5;
  constexpr double kEnoughSeconds = 0.01;
  constexpr int kLargestBatch = 256;
  std::vector<double> seconds;
  for (int batch = 1; seconds.size() < kTries;) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < batch; ++call) queue();
    device.synchronise();
    const double took = std::chrono::duration<double>(Clock::now() - start).count();
    if (took < kEnoughSeconds && batch < kLargestBatch) {
      batch *= 4;
    } else {
      seconds.push_back(took / batch);
    }
  }
  return seconds;
}

}  // namespace tgauge::gpu
