#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

Types observed_types(const Call& call) {
  const int64_t results = call.op.integer("results");
  require(results >= 1 && results <= call.count(), "\"results\" must be from 1 to {}",
          call.count());
  at_place("attribute \"attributes\"", [&] { return from_hex(call.op.choice("attributes")); });
  Types types;
  for (int64_t i = 0; i < results; ++i) {
    require(call.has(i), "operand {} can't be left out", i);
    types.push_back(call.type(i));
  }
  return types;
}

Wires refuse_to_expand(const Expansion& in) {
  unsupported("the op {} is not supported", in_quotes(in.op.choice("op")));
}

}  // namespace

// The first operands are what a compiler was seen to give, one for each result. The op's own
// follow. "attributes" is a NodeProto that holds nothing else, in hexadecimal.
Rows opaque() {
  const auto text = [](std::string_view name) { return AttrSpec{name, AttrKind::Text, ""}; };
  return {{.id = Op::Opaque,
           .operands = {1, Arity::kAny - 1},
           .dtypes = anything(),
           .attrs = {text("op").needed(), text("domain"), int_attr("version", 1),
                     text("attributes"), int_attr("results", 1)},
           .infer = observed_types,
           .expand = refuse_to_expand,
           .origin = OpOrigin::Import,
           .opaque = true}};
}

}  // namespace tgauge::ops
