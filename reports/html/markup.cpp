#include "reports/html/markup.h"

#include <fmt/format.h>

#include <bit>
#include <optional>

namespace tgauge::html {
namespace {

struct Character {
  char32_t code;
  size_t bytes;
};

/// Nothing, unless `text` starts with well-formed UTF-8.
std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<size_t>(std::countl_one(lead));
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;
  char32_t code = lead & (0x7fU >> bytes);
  for (const unsigned char byte : text.substr(1, bytes - 1)) {
    if (std::countl_one(byte) != 1) return std::nullopt;
    code = code << 6U | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kLeast[bytes] || code > 0x10ffff || is_surrogate) return std::nullopt;
  return Character{code, bytes};
}

size_t first_character_bytes(std::string_view text) {
  return first_character(text).value_or(Character{0, 1}).bytes;
}

/// XML forbids some of these even as references. The rest would hide or reorder text.
bool is_unseen(char32_t code) {
  const auto within = [code](char32_t least, char32_t most) {
    return code >= least && code <= most;
  };
  return (code < 0x20 && code != '\n' && code != '\t') || within(0x7f, 0x9f) ||
         within(0x202a, 0x202e) || within(0x2066, 0x2069) || within(0xfffe, 0xffff);
}

std::string_view reference_for(char32_t code) {
  switch (code) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    default: return "";
  }
}

std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::optional<Character> next = first_character(text);
    const size_t bytes = next ? next->bytes : 1;
    if (next && !is_unseen(next->code)) {
      const std::string_view reference = reference_for(next->code);
      safe += reference.empty() ? text.substr(0, bytes) : reference;
    } else if (bytes == 1) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else {
      safe += fmt::format("\\u{:04x}", static_cast<uint32_t>(next->code));
    }
    text.remove_prefix(bytes);
  }
  return safe;
}

}  // namespace

Attribute::Attribute(AttributeName name, std::string_view value) : name(name.text), value(value) {}

Attribute::Attribute(AttributeName name, double value)
    : Attribute(name, fmt::format("{:.5g}", value)) {}

Markup::Markup(std::string_view text) : source_(escaped(text)) {}

Markup enclosed(Tag tag, const Attributes& attributes, const Markup& content) {
  const std::string_view name = tag.text.substr(0, tag.text.find('.'));
  std::string classes(tag.text.substr(name.size()));
  std::ranges::replace(classes, '.', ' ');
  std::string others;
  for (const Attribute& attribute : attributes) {
    if (attribute.name == "class") {
      classes += " " + escaped(attribute.value);
    } else {
      others += fmt::format(R"( {}="{}")", attribute.name, escaped(attribute.value));
    }
  }
  if (!classes.empty()) classes = fmt::format(R"( class="{}")", classes.substr(1));

  const bool is_void = name == "meta" || name == "input" || name == "br";
  invariant(!is_void || content.empty(), "a void element was given content");
  Markup whole;
  whole.source_ = is_void
                      ? fmt::format("<{}{}{}/>", name, classes, others)
                      : fmt::format("<{0}{1}{2}>{3}</{0}>", name, classes, others, content.source_);
  return whole;
}

Markup link_to(std::string_view id, const Markup& content) {
  Markup link;
  link.source_ = fmt::format(R"(<a href="#{}">{}</a>)", escaped(id), content.source_);
  return link;
}

size_t character_count(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(first_character_bytes(text));
  return count;
}

std::string shortened(std::string_view text, size_t most) {
  if (character_count(text) <= most) return std::string(text);
  size_t end = 0;
  for (size_t kept = 1; kept < most; ++kept) end += first_character_bytes(text.substr(end));
  return std::string(text.substr(0, end)) + "…";
}

}  // namespace tgauge::html
