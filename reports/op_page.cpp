#include "reports/op_page.h"

#include <fmt/core.h>

#include "ir/base/limits.h"
#include "ir/ops/op.h"

namespace tgauge {
namespace {

constexpr std::string_view kIntroduction = R"(# Operators

`tgauge list ops --markdown` writes this page from the op table.

Ops have ONNX's names and meanings, with static shapes. What ONNX passes as a shape-like operand
(axes, pads, starts) is an attribute of the same name here. A **primitive** has two independent
meanings, one in the reference and one in the lowering. Every other op is a composite, which both
expand into simpler ops.

The dtypes are those of the data operand at the newest opset. A required attribute is in bold, and
a default follows `=`. Of a list of choices, the first is the default.

`Constant`, `ConstantOfShape`, `Shape`, `Size`, `Range`, `CastLike` and `Dropout` are
[folded at import](onnx.md), which also reads [control flow, sequences and random ops](dynamic.md).
)";

std::string attr_text(const AttrSpec& attr) {
  const std::string name = fmt::format("{0}{1}{0}", attr.required ? "**" : "", attr.name);
  if (attr.kind == AttrKind::Choice) return fmt::format("{} ({})", name, join(attr.choices, " / "));
  return attr.fallback ? name + "=" + to_string(*attr.fallback) : name;
}

std::string arity_text(Arity arity) {
  if (arity.most == Arity::kAny) return fmt::format("{} or more", arity.least);
  return arity.least == arity.most ? std::to_string(arity.least)
                                   : fmt::format("{} to {}", arity.least, arity.most);
}

}  // namespace

std::string dtypes_text(DTypeSet dtypes) {
  if (dtypes == kAnyDType) return "all";
  std::vector<std::string> parts;
  for (const auto& [kind, name] :
       {std::pair(kFloats, "floats"), {kIntegers, "integers"}, {kSigned, "signed integers"}}) {
    if ((dtypes & kind) != kind) continue;
    parts.emplace_back(name);
    dtypes = dtypes - kind;
  }
  if (!dtypes.empty()) parts.push_back(to_string(dtypes));
  return join(parts);
}

std::string op_page() {
  std::string page(kIntroduction);
  std::optional<Family> family;
  for (const OpDef* op : all_ops()) {
    if (family != op->family) {
      family = op->family;
      std::string title(to_string(op->family));
      title.front() = static_cast<char>(std::toupper(title.front()));
      page += fmt::format(
          "\n## {}\n\n| Op | Primitive | Operands | Dtypes | Attributes |\n|---|---|---|---|---|\n",
          title);
    }
    std::vector<std::string> attrs;
    attrs.reserve(op->attrs.size());
    for (const AttrSpec& attr : op->attrs) attrs.push_back(attr_text(attr));
    page += fmt::format("| `{}` | {} | {} | {} | {} |\n", op->name, op->primitive ? "yes" : "",
                        arity_text(op->operands), dtypes_text(op->dtypes_in(limits::kNewestOpset)),
                        join(attrs));
  }
  return page;
}

}  // namespace tgauge
