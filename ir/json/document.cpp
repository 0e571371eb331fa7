#include "ir/json/document.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "ir/base/limits.h"

namespace tgauge {
namespace {

/// Builds the document as nlohmann's own handler does, but with limits, and in linear time.
class DocumentBuilder : public nlohmann::json_sax<Json> {
 public:
  explicit DocumentBuilder(Json& root) : root_(root) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(int64_t value) override {
    // The parser reports every other zero as unsigned.
    return value == 0 ? put(-0.0) : put(value);
  }
  bool number_unsigned(uint64_t value) override { return put(value); }
  bool number_float(double value, const std::string& /*text*/) override { return put(value); }
  bool string(std::string& value) override { return put(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override {
    require(++objects_ <= limits::kJsonObjects,
            "it holds more objects than the limit of {}; split it", limits::kJsonObjects);
    return open(Json::object());
  }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (!open_.back().keys.insert(name).second) {
      reject("the key {} appears twice in one object; remove one", in_quotes(name));
    }
    require(std::ssize(open_.back().keys) <= limits::kJsonKeys,
            "an object has more keys than the limit of {}; split it", limits::kJsonKeys);
    key_ = std::move(name);
    return true;
  }

  bool parse_error(size_t /*byte*/, const std::string& token,
                   const Json::exception& error) override {
    const std::string_view what = error.what();
    // Python's json module writes NaN and Infinity bare, and the parser stops at their first
    // letter.
    const bool is_special = token.ends_with('N') || token.ends_with('I');
    reject("this is not valid JSON: {}{}", printable(what.substr(what.find("] ") + 2, 300)),
           is_special ? R"(; write NaN and Infinity as "nan", "inf" and "-inf")" : "");
  }

 private:
  struct Container {
    Json* json;
    std::unordered_set<std::string> keys;
  };

  Json& slot() {
    require(
        ++values_ <= limits::kJsonValues,
        R"(it holds more values than the limit of {}; give large tensors as "base64" or "file")",
        limits::kJsonValues);
    if (open_.empty()) return root_;
    Json& parent = *open_.back().json;
    if (parent.is_array()) return parent.emplace_back();
    return parent.get_ref<Json::object_t&>().emplace_back(std::move(key_), nullptr).second;
  }

  bool put(Json value) {
    slot() = std::move(value);
    return true;
  }

  bool open(Json empty) {
    require(std::ssize(open_) < limits::kJsonDepth, "it is nested deeper than the limit of {}",
            limits::kJsonDepth);
    // An object copies all that it holds whenever it grows.
    if (empty.is_object()) empty.get_ref<Json::object_t&>().reserve(open_.empty() ? 16 : 6);
    open_.push_back({&(slot() = std::move(empty)), {}});
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  std::vector<Container> open_;
  std::string key_;
  int64_t values_ = 0;
  int64_t objects_ = 0;
};

std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Json parse_json(std::string_view text) {
  require(!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff"),
          "the file is in UTF-16; save it as UTF-8");
  Json root;
  DocumentBuilder builder(root);
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, true);
  return root;
}

std::string json_line(const Json& json) {
  if (!json.is_structured()) return dumped(json);
  std::vector<std::string> parts;
  for (auto entry = json.begin(); entry != json.end(); ++entry) {
    parts.push_back((json.is_object() ? dumped(entry.key()) + ": " : "") + json_line(*entry));
  }
  return json.is_object() ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

void JsonView::fail(std::string_view problem) const {
  reject("{}{}{}", path_, path_.empty() ? "" : ": ", problem);
}

void JsonView::expect(bool condition, std::string_view kind) const {
  if (condition) return;
  const std::string found = json_->is_structured() ? fmt::format("an {}", json_->type_name())
                                                   : dumped(*json_).substr(0, 60);
  fail(fmt::format("expected {}, but found {}", kind, found));
}

JsonView JsonView::child(const Json& json, std::string_view key) const {
  return JsonView(json, path_ + (path_.empty() ? "" : ".") + printable(key.substr(0, 60)));
}

void JsonView::expect_keys(const Names& known) const {
  expect(json_->is_object(), "an object");
  for (auto entry = json_->begin(); entry != json_->end(); ++entry) {
    if (std::ranges::count(known, entry.key()) == 0) {
      fail(fmt::format("unknown key {}; {}", in_quotes(entry.key()),
                       suggestion(entry.key(), known)));
    }
  }
}

void JsonView::expect_format(int newest) const {
  const std::optional<JsonView> format = find("format");
  if (format && format->integer(1) > newest) {
    format->fail(fmt::format("this version reads formats up to {}, not {}; upgrade Tensorgauge",
                             newest, format->integer()));
  }
}

std::optional<JsonView> JsonView::find(std::string_view key) const {
  expect(json_->is_object(), "an object");
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return child(*found, key);
}

JsonView JsonView::operator[](std::string_view key) const {
  std::optional<JsonView> found = find(key);
  if (!found) fail(fmt::format("the key \"{}\" is missing", key));
  return std::move(*found);
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  expect(json_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonView>> all;
  for (auto entry = json_->begin(); entry != json_->end(); ++entry) {
    all.emplace_back(entry.key(), child(*entry, entry.key()));
  }
  return all;
}

std::vector<JsonView> JsonView::items() const {
  expect(json_->is_array(), "a list");
  if (std::ssize(*json_) > limits::kNodes) {
    fail(fmt::format("it has {} entries, above the limit of {}", json_->size(), limits::kNodes));
  }
  std::vector<JsonView> all;
  for (const Json& item : *json_) all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

std::vector<JsonView> JsonView::items(std::string_view key) const {
  const std::optional<JsonView> list = find(key);
  return list ? list->items() : std::vector<JsonView>();
}

std::string JsonView::text() const {
  expect(json_->is_string(), "a string");
  return json_->get<std::string>();
}

bool JsonView::boolean() const {
  expect(json_->is_boolean(), "true or false");
  return json_->get<bool>();
}

double JsonView::number() const {
  expect(json_->is_number(), "a number");
  return json_->get<double>();
}

int64_t JsonView::integer(int64_t least, int64_t most) const {
  const bool whole =
      json_->is_number_integer() ||
      (json_->is_number_float() && std::abs(number()) < 0x1p53 && number() == std::floor(number()));
  expect(whole, "a whole number");
  const auto value = json_->get<int64_t>();
  if (value < least || value > most || (json_->is_number_unsigned() && value < 0)) {
    expect(false, fmt::format("a number from {} to {}", least, most));
  }
  return value;
}

uint64_t JsonView::unsigned_integer() const {
  expect(json_->is_number_unsigned(), "a whole number that isn't negative");
  return json_->get<uint64_t>();
}

std::vector<int64_t> JsonView::integers() const {
  std::vector<int64_t> values;
  for (const JsonView& item : items()) values.push_back(item.integer());
  return values;
}

}  // namespace tgauge
