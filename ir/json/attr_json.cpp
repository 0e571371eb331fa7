#include "ir/json/attr_json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ir/base/tensor.h"

namespace tgauge {
namespace {

bool is_whole(const Json& json) {
  if (!json.is_number_float()) return json.is_number_integer();
  const auto value = json.get<double>();
  return std::abs(value) < 0x1p53 && value == std::floor(value);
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

std::string attr_json(const Attr& attr) {
  if (const auto* word = std::get_if<std::string>(&attr)) return json_line(*word);
  if (const auto* real = std::get_if<double>(&attr)) return float_text(DType::F32, *real);
  return to_string(attr);
}

}  // namespace tgauge
