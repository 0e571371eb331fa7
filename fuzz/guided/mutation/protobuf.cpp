#include <optional>

#include "fuzz/guided/mutation/mutation.h"

namespace tgauge::guided {
namespace {

enum class WireType : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct Field {
  uint64_t number;
  WireType type;
  /// Without its length.
  std::string payload;
};

using Fields = std::vector<Field>;

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value > 0x7f; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::optional<uint64_t> take_varint(std::string_view& rest) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte <= 0x7f) return value;
  }
  return std::nullopt;
}

std::optional<std::string> take_payload(std::string_view& rest, WireType type) {
  std::optional<uint64_t> size;
  if (type == WireType::Varint) {
    const std::optional<uint64_t> value = take_varint(rest);
    return value ? std::optional(varint(*value)) : std::nullopt;
  }
  if (type == WireType::Fixed32) size = 4;
  if (type == WireType::Fixed64) size = 8;
  if (type == WireType::Delimited) size = take_varint(rest);
  if (!size || *size > rest.size()) return std::nullopt;
  std::string payload(rest.substr(0, *size));
  rest.remove_prefix(*size);
  return payload;
}

/// None, if this is no message.
Fields fields_of(std::string_view rest) {
  Fields fields;
  while (!rest.empty()) {
    const uint64_t key = take_varint(rest).value_or(0);
    const auto type = static_cast<WireType>(key % 8);
    std::optional<std::string> payload = take_payload(rest, type);
    if (key < 8 || !payload) return {};
    fields.push_back({key / 8, type, std::move(*payload)});
  }
  return fields;
}

std::string serialised(const Fields& fields) {
  std::string bytes;
  for (const auto& [number, type, payload] : fields) {
    bytes += varint((number * 8) + static_cast<uint64_t>(type));
    if (type == WireType::Delimited) bytes += varint(payload.size());
    bytes += payload;
  }
  return bytes;
}

/// In proportion to the size, or else most changes would go to the few fields at the top.
Fields::iterator some_field(Fields& fields, Random& random) {
  constexpr int64_t kLeastWeight = 4;
  int64_t total = 0;
  for (const Field& field : fields) total += kLeastWeight + std::ssize(field.payload);
  int64_t left = random.below(total);
  auto field = fields.begin();
  while ((left -= kLeastWeight + std::ssize(field->payload)) >= 0) ++field;
  return field;
}

void change_payload(Field& field, Random& random, const MutateBytes& mutate) {
  if (field.type == WireType::Varint) {
    field.payload = varint(telling_number(random));
  } else if (field.type == WireType::Delimited) {
    field.payload = mutated_message(field.payload, random, mutate);
  } else {
    const size_t size = field.payload.size();
    field.payload = mutate(field.payload);
    field.payload.resize(size);
  }
}

}  // namespace

std::string mutated_message(std::string_view message, Random& random, const MutateBytes& mutate) {
  Fields fields = fields_of(message);
  // Nothing mostly grows into a word of the dictionary.
  if (fields.empty() && random.below(2) == 0) return mutate("");
  // A name may parse as a message by chance.
  if (fields.empty() || random.below(32) == 0) return mutate(std::string(message));
  const auto field = some_field(fields, random);
  switch (random.below(24)) {
    case 0: fields.erase(field); break;
    case 1: fields.insert(field, Field(*field)); break;
    case 2: std::iter_swap(field, some_field(fields, random)); break;
    case 3: field->number = 1 + random.below(25); break;
    default: change_payload(*field, random, mutate);
  }
  return serialised(fields);
}

}  // namespace tgauge::guided
