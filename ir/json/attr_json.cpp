#include "ir/json/attr_json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ir/base/tensor.h"
#include "ir/ops/op_table.h"

namespace tgauge {
namespace {

bool is_whole(const Json& json) {
  if (!json.is_number_float()) return json.is_number_integer();
  const auto value = json.get<double>();
  return std::abs(value) < 0x1p53 && value == std::floor(value);
}

const OpDef& op_in_file(const std::string& name) {
  const std::string lower = lowercase(name);
  for (size_t id = 0; id < kOpCount; ++id) {
    const OpDef& def = def_of(static_cast<Op>(id));
    const bool may_be_stored = def.origin == OpOrigin::Import || def.origin == OpOrigin::Own;
    if (may_be_stored && lower == lowercase(def.name)) return def;
  }
  return parse_op(name);
}

}  // namespace

Attr read_attr(const JsonView& json) {
  const Json& value = json.json();
  if (value.is_string()) return json.text();
  if (value.is_boolean()) return json.boolean() ? 1 : 0;
  if (!value.is_array()) return is_whole(value) ? Attr(json.integer()) : Attr(json.number());
  if (std::ranges::all_of(value, is_whole)) return json.integers();
  Reals reals;
  for (const JsonView& item : json.items()) reals.push_back(item.number());
  return reals;
}

std::pair<const OpDef*, Attrs> read_op(const JsonView& node, size_t results) {
  const std::string name = node["op"].text();
  const OpDef* def = node["op"].locate([&] { return &op_in_file(name); });
  Attrs attrs;
  if (const auto given = node.find("attrs")) {
    for (const auto& [key, value] : given->members()) {
      const AttrSpec* spec = def->find_attr(key);
      if (spec == nullptr || spec->kind != AttrKind::Program || !value.json().is_array()) {
        attrs[key] = read_attr(value);
        continue;
      }
      std::vector<std::string> lines;
      for (const JsonView& line : value.items()) lines.push_back(line.text());
      attrs[key] = join(lines, "\n");
    }
  }
  if (def->id == Op::Split && !attrs.contains("split"))
    attrs.try_emplace("num_outputs", static_cast<int64_t>(results));
  return {def, std::move(attrs)};
}

std::string attr_json(const Attr& attr) {
  if (const auto* word = std::get_if<std::string>(&attr)) return json_line(*word);
  if (const auto* real = std::get_if<double>(&attr)) return float_text(DType::F32, *real);
  return to_string(attr);
}

}  // namespace tgauge
