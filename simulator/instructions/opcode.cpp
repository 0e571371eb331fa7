#include "simulator/instructions/opcode.h"

#include <algorithm>

#include "simulator/errors.h"

namespace tgauge::gpu::sim {
namespace {

struct NamedType {
  std::string_view name;
  Type type;
};

constexpr auto kTypes = std::to_array<NamedType>({
    {"pred", {Family::Bits, 1}},
    {"b8", {Family::Bits, 8}},
    {"b16", {Family::Bits, 16}},
    {"b32", {Family::Bits, 32}},
    {"b64", {Family::Bits, 64}},
    {"u8", {Family::Unsigned, 8}},
    {"u16", {Family::Unsigned, 16}},
    {"u32", {Family::Unsigned, 32}},
    {"u64", {Family::Unsigned, 64}},
    {"s8", {Family::Signed, 8}},
    {"s16", {Family::Signed, 16}},
    {"s32", {Family::Signed, 32}},
    {"s64", {Family::Signed, 64}},
    {"f16", {Family::Float, 16, 10}},
    {"bf16", {Family::Float, 16, 7}},
    {"f32", kF32},
    {"f64", kF64},
    {"u16x2", {Family::Unsigned, 16, 0, true}},
    {"s16x2", {Family::Signed, 16, 0, true}},
    {"f16x2", {Family::Float, 16, 10, true}},
    {"bf16x2", {Family::Float, 16, 7, true}},
});

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (const NamedType& named : kTypes) {
    if (named.name == name) return named.type;
  }
  return std::nullopt;
}

Opcode::Opcode(std::string_view text) : text_(text), name_(text.substr(0, text.find('.'))) {
  for (size_t dot = name_.size(); dot < text.size(); dot += modifiers_.back().size() + 1)
    modifiers_.push_back(text.substr(dot + 1, text.find('.', dot + 1) - dot - 1));
}

bool Opcode::has(std::string_view modifier) const {
  return std::ranges::find(modifiers_, modifier) != modifiers_.end();
}

bool Opcode::has_float_type() const {
  return std::ranges::any_of(modifiers_, [](std::string_view modifier) {
    return type_named(modifier).value_or(Type()).is_float();
  });
}

bool Opcode::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<uint8_t> Opcode::take_one(Words modifiers) {
  uint8_t position = 0;
  for (const std::string_view modifier : modifiers) {
    if (take(modifier)) return position;
    ++position;
  }
  return std::nullopt;
}

uint8_t Opcode::require_one(Words modifiers) {
  const std::optional<uint8_t> position = take_one(modifiers);
  if (!position) refuse();
  return *position;
}

void Opcode::ignore(Words modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

Type Opcode::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = type_named(modifier)) {
      take(modifier);
      return *type;
    }
  }
  refuse();
}

Space Opcode::take_space() {
  if (take_one({"global", "const"})) return Space::Global;
  // Each block is a cluster of its own.
  if (take_one({"shared", "shared::cta", "shared::cluster"})) return Space::Shared;
  if (take_one({"param", "param::entry", "param::func"})) return Space::Parameter;
  return take("local") ? Space::Local : Space::Generic;
}

void Opcode::finish() const {
  if (!modifiers_.empty())
    fail(Problem::Unsupported, "unsupported modifier .{} of {}", modifiers_.front(), text_);
}

void Opcode::refuse() const { fail(Problem::Unsupported, "unsupported instruction {}", text_); }

std::string plain_pattern(int sources) {
  std::string pattern = "d";
  for (int source = 0; source < sources; ++source) pattern += ",s";
  return pattern;
}

std::string list_pattern(char letter, int count) {
  std::string pattern = "{";
  for (int element = 0; element < count; ++element) pattern += {letter, ','};
  pattern.back() = '}';
  return pattern;
}

}  // namespace tgauge::gpu::sim
