#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "ir/base/error.h"

/// HTML, SVG and XML in which text can't become markup: a string is escaped as it turns into
/// `Markup`, and the names of elements and attributes must be known when the program is compiled.
///
///     element("p.note", "Found by ", element("code", target))
namespace tgauge::html {

/// An element's name, and then its classes, each after a dot: "td.number".
struct Tag {
  consteval Tag(const char* spelling) : text(spelling) {
    const std::string_view name = text.substr(0, text.find('.'));
    if (name == "script" || name == "style") broken("what this element holds isn't text");
  }
  std::string_view text;
};

struct AttributeName {
  consteval AttributeName(const char* spelling) : text(spelling) {
    constexpr std::array<std::string_view, 6> kActive = {"href",   "src",    "style",
                                                         "srcdoc", "action", "xlink:href"};
    if (text.starts_with("on") || std::ranges::count(kActive, text) > 0)
      broken("this attribute's value is code or an address; `link_to` makes links");
  }
  std::string_view text;
};

struct Attribute {
  Attribute(AttributeName name, std::string_view value);
  Attribute(AttributeName name, double value);
  template <std::integral Integer>
  Attribute(AttributeName name, Integer value) : Attribute(name, std::to_string(value)) {}

  std::string_view name;
  std::string value;
};

using Attributes = std::vector<Attribute>;

/// Text and whole elements, one after another.
class Markup {
 public:
  Markup() = default;
  /// Takes any bytes. Those that aren't UTF-8, and characters that can't be seen or that reorder
  /// their neighbours, are spelled out: "\xff", "\u202e".
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }

  bool empty() const { return source_.empty(); }
  const std::string& source() const { return source_; }

 private:
  friend Markup enclosed(Tag tag, const Attributes& attributes, const Markup& content);
  friend Markup link_to(std::string_view id, const Markup& content);

  std::string source_;
};

template <class... Parts>
Markup sequence(const Parts&... parts) {
  Markup all;
  ((all += parts), ...);
  return all;
}

Markup enclosed(Tag tag, const Attributes& attributes, const Markup& content);

template <std::convertible_to<Markup>... Parts>
Markup element(Tag tag, const Attributes& attributes, const Parts&... content) {
  return enclosed(tag, attributes, sequence(content...));
}

template <std::convertible_to<Markup>... Parts>
Markup element(Tag tag, const Parts&... content) {
  return enclosed(tag, {}, sequence(content...));
}

/// A link to the element of this page that has the `id`. There is no other kind.
Markup link_to(std::string_view id, const Markup& content);

/// At most `most` characters of `text`, of which the last is "…" if some are left out.
std::string shortened(std::string_view text, size_t most);
size_t character_count(std::string_view text);

}  // namespace tgauge::html
