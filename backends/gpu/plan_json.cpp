#include "backends/gpu/plan_json.h"

#include <nlohmann/json.hpp>

#include "ir/json/document.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

constexpr int kPlanFormat = 1;

Json buffer_json(const Program& program, StorageId id) {
  const Storage& storage = program.storage(id);
  Json json = {{"id", id},
               {"name", storage.name},
               {"dtype", to_string(storage.dtype)},
               {"bytes", storage.bytes()}};
  for (size_t input = 0; input < program.inputs.size(); ++input) {
    if (program.buffer(program.inputs[input]).storage == id) json["input"] = input;
  }
  if (storage.data) json["hex"] = to_hex(storage.data->bytes());
  return json;
}

Json map_json(const BoundMap& bound) {
  const TensorMap& map = bound.map;
  return {{"buffer", bound.storage},
          {"offset", map.base},
          {"data_type", map.element},
          {"dims", map.dims},
          {"strides", map.strides},
          {"box", map.box},
          {"swizzle", map.swizzle},
          {"l2_promotion", map.l2_promotion},
          {"fill", map.fills_nan ? "nan" : "zero"}};
}

Json command_json(const Module& module, const HostCommand& command) {
  Json json;
  if (command.kind == HostCommand::Kind::Upload) {
    json = {{"do", "upload"}, {"buffer", command.subject}};
  } else if (command.kind == HostCommand::Kind::Download) {
    const Buffer& output = module.program.buffer(module.program.outputs[command.subject]);
    json = {{"do", "download"},
            {"buffer", output.storage},
            {"output", command.subject},
            {"shape", output.type.shape}};
  } else {
    const DeviceKernel& kernel = module.kernels[command.subject];
    json = {{"do", "launch"},          {"kernel", kernel.name},     {"computes", kernel.label},
            {"blocks", kernel.blocks}, {"threads", kernel.threads}, {"buffers", Json::array()},
            {"maps", Json::array()}};
    for (const std::optional<StorageId> id : command.arguments)
      json["buffers"].push_back(id ? Json(*id) : Json());
    for (const BoundMap& map : kernel.maps) json["maps"].push_back(map_json(map));
  }
  json.update({{"stream", command.stream}, {"after", command.after}});
  return json;
}

}  // namespace

std::string plan_json(const Module& module) {
  std::vector<std::string> buffers;
  for (const StorageId id : module.allocations())
    buffers.push_back("\n    " + json_line(buffer_json(module.program, id)));
  std::vector<std::string> commands;
  commands.reserve(module.plan.size());
  for (const HostCommand& command : module.plan)
    commands.push_back("\n    " + json_line(command_json(module, command)));
  return fmt::format(
      "{{\n  \"format\": {},\n  \"architecture\": \"sm_{}\",\n  \"buffers\": [{}\n  ],\n  "
      "\"commands\": [{}\n  ]\n}}\n",
      kPlanFormat, module.architecture, join(buffers, ","), join(commands, ","));
}

}  // namespace tgauge::gpu
