#include "ir/json/profile_json.h"

#include <nlohmann/json.hpp>

#include "ir/json/attr_json.h"

namespace tgauge {
namespace {

constexpr int kProfileFormat = 1;

Profile::OpNames read_ops(const JsonView& json, std::string_view key) {
  Profile::OpNames names;
  for (const JsonView& item : json.items(key)) {
    const std::string name = item.text();
    names.emplace(item.locate([&] { return parse_op(name).name; }));
  }
  return names;
}

void read_attr_limits(const JsonView& json, Profile& profile) {
  for (const auto& [op, limits] : json.members()) {
    const OpDef& def = *limits.locate([&] { return &parse_op(op); });
    for (const auto& [attr, values] : limits.members()) {
      const AttrSpec& spec = *values.locate([&] { return &def.attr_named(attr); });
      std::vector<Attr>& allowed = profile.attrs[std::string(def.name)][attr];
      for (const JsonView& item : values.items()) {
        const Attr value = read_attr(item);
        const bool is_entry = spec.kind == AttrKind::Ints && std::holds_alternative<int64_t>(value);
        allowed.push_back(is_entry ? value : item.locate([&] { return spec.canonical(value); }));
      }
    }
  }
}

}  // namespace

Profile read_profile(const JsonView& json) {
  json.expect_format(kProfileFormat);
  json.expect_keys({"format", "ops", "exclude_ops", "dtypes", "opset", "max_rank", "attrs"});
  Profile profile{.ops = read_ops(json, "ops"), .excluded_ops = read_ops(json, "exclude_ops")};
  if (const auto dtypes = json.find("dtypes")) {
    profile.dtypes = {};
    for (const JsonView& item : dtypes->items()) {
      const std::string name = item.text();
      profile.dtypes = profile.dtypes | DTypeSet{item.locate([&] { return parse_dtype(name); })};
    }
  }
  if (const auto opset = json.find("opset"))
    profile.opset = opset->integer(1, limits::kNewestOpset);
  if (const auto rank = json.find("max_rank")) profile.max_rank = rank->integer(0, limits::kRank);
  if (const auto attrs = json.find("attrs")) read_attr_limits(*attrs, profile);
  return profile;
}

Profile load_profile(const fs::path& path) {
  return at_place(printable(path.string()), [&] {
    const Json json = parse_json(read_file(path, limits::kJsonBytes));
    return read_profile(JsonView(json));
  });
}

Json profile_json(const Profile& profile) {
  Json json = {{"format", kProfileFormat},
               {"ops", profile.ops},
               {"exclude_ops", profile.excluded_ops},
               {"dtypes", Json::array()},
               {"max_rank", profile.max_rank}};
  for (const DType dtype : profile.dtypes.members()) json["dtypes"].push_back(to_string(dtype));
  if (profile.opset) json["opset"] = *profile.opset;
  for (const auto& [op, limits] : profile.attrs) {
    for (const auto& [attr, values] : limits) {
      Json& list = json["attrs"][op][attr] = Json::array();
      for (const Attr& value : values) list.push_back(parse_json(attr_json(value)));
    }
  }
  return json;
}

}  // namespace tgauge
