#include "lowering/gpu/printer.h"

#include <fmt/format.h>

#include <array>

#include "ir/base/text.h"
#include "lowering/loops/printer.h"

namespace tgauge::gpu {
namespace {

using namespace loops;

constexpr auto kIntrinsicNames = std::to_array<std::string_view>(
    {"barrier", "shuffle", "mma", "load_matrices", "load_transposed_matrices", "fence_copies",
     "init_signal", "expect_bytes", "await_signal", "load_tile", "store_tile", "await_stores"});
static_assert(kIntrinsicNames.size() == static_cast<size_t>(Intrinsic::AwaitStores) + 1);

std::string name_of(const Program& program, StorageId id) {
  return printable(program.storage(id).name);
}

class KernelPrinter {
 public:
  KernelPrinter(const Program& program, const DeviceKernel& kernel)
      : program_(program), kernel_(kernel) {}

  std::string print() && {
    std::vector<std::string> parameters;
    parameters.reserve(kernel_.captured.size());
    for (const StorageId id : kernel_.captured) parameters.push_back(name_of(program_, id));
    line(fmt::format("{}({}), {} of {} threads, for {}:", kernel_.name, join(parameters),
                     counted(kernel_.blocks, "block"), kernel_.threads, kernel_.label));
    ++depth_;
    for (size_t number = 0; number < kernel_.maps.size(); ++number) {
      const auto& [storage, map, stages] = kernel_.maps[number];
      line(fmt::format("map {}: {} from byte {}, dims {}, strides {}, box {}, swizzle {}, {}",
                       number, name_of(program_, storage), map.base, list_text(map.dims),
                       list_text(map.strides), list_text(map.box), map.swizzle,
                       counted(stages, "stage")));
    }
    for (const SharedBuffer& shared : kernel_.shared) declare("shared", shared.buffer);
    for (const BufferId id : kernel_.registers) declare("local", id);
    print(kernel_.body);
    return std::move(text_);
  }

 private:
  std::string text(const Expr& expr) const { return to_string(program_, expr, kernel_.owner); }
  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + "\n"; }

  void declare(std::string_view space, BufferId id) {
    const Buffer& buffer = program_.buffer(id);
    line(fmt::format("{} {}: {}", space, printable(buffer.name), to_string(buffer.type)));
  }

  void nested(const std::string& head, const Ops& body) {
    line(head + ":");
    ++depth_;
    print(body);
    --depth_;
  }

  void print(const Ops& ops) {
    for (const Op& op : ops) std::visit([&](const auto& kind) { this->print(kind); }, op.kind);
  }
  void print(const Plain& plain) {
    text_ += to_string(program_, plain.block, kernel_.owner, depth_);
  }
  void print(const Let& let) { line(text(counter(let.id)) + " = " + text(let.value)); }
  void print(const Repeat& loop) {
    nested(fmt::format("for {} < {}{}", text(counter(loop.id)), loop.extent,
                       loop.is_unrolled ? ", unrolled" : ""),
           loop.body);
  }
  void print(const When& branch) { nested("if " + text(branch.condition), branch.body); }
  void print(const Guard& guard) { line("return unless " + text(guard.condition)); }
  void print(const Instruction& instruction) {
    std::vector<std::string> operands;
    for (const Expr& operand : instruction.operands) operands.push_back(text(operand));
    line(fmt::format("{}({})", kIntrinsicNames[static_cast<size_t>(instruction.intrinsic)],
                     join(operands)));
  }

  const Program& program_;
  const DeviceKernel& kernel_;
  std::string text_;
  size_t depth_ = 0;
};

std::string command_text(const Module& module, const HostCommand& command) {
  const Program& program = module.program;
  switch (command.kind) {
    case HostCommand::Kind::Upload:
      return "upload " + name_of(program, static_cast<StorageId>(command.subject));
    case HostCommand::Kind::Launch: return "launch " + module.kernels[command.subject].name;
    default: return "download " + printable(program.buffer(program.outputs[command.subject]).name);
  }
}

}  // namespace

std::string to_string(const Module& module) {
  std::string text = declarations(module.program);
  for (const DeviceKernel& kernel : module.kernels)
    text += "\n" + KernelPrinter(module.program, kernel).print();
  text += "\n";
  for (size_t number = 0; number < module.plan.size(); ++number) {
    const HostCommand& command = module.plan[number];
    text +=
        fmt::format("{}: {} on stream {}", number, command_text(module, command), command.stream);
    if (!command.after.empty())
      text += fmt::format(", after {}", fmt::join(command.after, " and "));
    text += "\n";
  }
  return text;
}

}  // namespace tgauge::gpu
