#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {

using Json = nlohmann::ordered_json;

/// Takes a byte-order mark and comments. Rejects a repeated key and very deep nesting.
Json parse_json(std::string_view text);

/// One line, with a space after each comma and colon. Bytes that aren't UTF-8 are replaced.
std::string json_line(const Json& json);

/// A place in a parsed document. Every accessor rejects the wrong kind of value, naming the place.
class JsonView {
 public:
  explicit JsonView(const Json& json, std::string path = {})
      : json_(&json), path_(std::move(path)) {}

  const Json& json() const { return *json_; }
  const std::string& path() const { return path_; }

  /// Rejects any other key, so that a misspelt one isn't ignored.
  void expect_keys(const Names& known) const;
  /// Rejects a "format" that a later version wrote.
  void expect_format(int newest) const;

  /// A key whose value is null counts as absent.
  std::optional<JsonView> find(std::string_view key) const;
  JsonView operator[](std::string_view key) const;
  std::vector<std::pair<std::string, JsonView>> members() const;
  std::vector<JsonView> items() const;
  /// The items under `key`, or none if it is absent.
  std::vector<JsonView> items(std::string_view key) const;

  std::string text() const;
  bool boolean() const;
  double number() const;
  int64_t integer(int64_t least = INT64_MIN, int64_t most = INT64_MAX) const;
  uint64_t unsigned_integer() const;
  std::vector<int64_t> integers() const;

  [[noreturn]] void fail(std::string_view problem) const;
  /// Runs `work`, and puts this place in front of its complaints.
  template <class Work>
  decltype(auto) locate(Work&& work) const {
    return at_place(path_, std::forward<Work>(work));
  }

 private:
  void expect(bool condition, std::string_view kind) const;
  JsonView child(const Json& json, std::string_view key) const;

  const Json* json_;
  std::string path_;
};

}  // namespace tgauge
