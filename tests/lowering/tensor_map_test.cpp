#include "lowering/gpu/tensor_map.h"

#include <functional>

#include "tests/support/catch.h"

namespace tgauge::gpu {
namespace {

using enum MapElement;

std::string rule_after(const std::function<void(TensorMap&)>& change, int architecture = 100) {
  TensorMap map{F16, 256, {128, 40, 3}, {256, 10240}, {32, 8, 1}, {1, 1, 1}};
  change(map);
  return broken_rule(map, architecture).value_or("none");
}

TEST_CASE("each rule of a tensor map is named when it is broken") {
  using Change = void (*)(TensorMap&);
  const auto [words, change] = GENERATE(table<const char*, Change>({
      {"none", [](TensorMap&) {}},
      {"rank", [](TensorMap& map) { map.dims.resize(6, 1); }},
      {"each dim needs", [](TensorMap& map) { map.box.pop_back(); }},
      {"each dim must", [](TensorMap& map) { map.dims[1] = 0; }},
      {"each dim must", [](TensorMap& map) { map.dims[2] = (int64_t{1} << 32) + 1; }},
      {"none", [](TensorMap& map) { map.dims[2] = int64_t{1} << 32; }},
      {"aligned to 16", [](TensorMap& map) { map.base = 8; }},
      {"multiple of 16 bytes, not 264", [](TensorMap& map) { map.strides[0] = 264; }},
      {"below 2^40", [](TensorMap& map) { map.strides[1] = int64_t{1} << 40; }},
      {"not decrease", [](TensorMap& map) { map.strides[1] = 128; }},
      {"span a row", [](TensorMap& map) { map.strides[0] = 128; }},
      {"each box dim", [](TensorMap& map) { map.box[1] = 257; }},
      {"row of the box must be a multiple", [](TensorMap& map) { map.box[0] = 12; }},
      {"fit the swizzle's 32", [](TensorMap& map) { map.swizzle = 32; }},
      {"none", [](TensorMap& map) { map.swizzle = 64; }},
      {"swizzle must be", [](TensorMap& map) { map.swizzle = 256; }},
      {"element stride", [](TensorMap& map) { map.element_strides[1] = 9; }},
      {"L2 promotion", [](TensorMap& map) { map.l2_promotion = 32; }},
      {"needs the 32-byte swizzle", [](TensorMap& map) { map.interleave = 32; }},
      {"aligned to 32",
       [](TensorMap& map) { map = {F16, 16, map.dims, map.strides, map.box, {1, 1, 1}, 32, 32}; }},
      {"rank of at least 3", [](TensorMap& map) { map = {F16, 0, {8}, {}, {8}, {1}, 16}; }},
      {"filled with NaN", [](TensorMap& map) { map = {U16, 0, {8}, {}, {8}, {1}, 0, 0, 0, true}; }},
  }));
  CHECK_THAT(rule_after(change), mentions(words));
}

TEST_CASE("packed elements have rules of their own") {
  const auto packed = [](MapElement element, int64_t dim, int64_t box, int64_t swizzle = 0,
                         bool is_stored = false) {
    return rule_after([&](TensorMap& map) {
      map = {.element = element,
             .dims = {dim},
             .box = {box},
             .element_strides = {1},
             .swizzle = swizzle,
             .is_stored = is_stored};
    });
  };
  CHECK(packed(U4Align8, 34, 32) == "none");
  CHECK_THAT(packed(U4Align8, 33, 32), mentions("must be even"));
  CHECK_THAT(packed(U4Align8, 34, 16), mentions("multiple of 16 bytes"));
  CHECK(packed(U4Align16, 256, 128, 128) == "none");
  CHECK_THAT(packed(U4Align16, 192, 128), mentions("multiple of 128"));
  CHECK_THAT(packed(U4Align16, 256, 64), mentions("must be 128"));
  CHECK_THAT(packed(U4Align16, 256, 128, 64), mentions("128 bytes or none"));
  CHECK_THAT(packed(U4Align16, 256, 128, 0, true), mentions("can't be stored"));
  CHECK(packed(U6Align16, 256, 128, 0, true) == "none");
}

TEST_CASE("older architectures lack tensor maps, or the elements with gaps") {
  CHECK(rule_after([](TensorMap&) {}, 80) == "it needs sm_90");
  CHECK(rule_after([](TensorMap& map) { map.element = U4Align16; }, 90) == "it needs sm_100");
}

TEST_CASE("the swizzle is the largest span that divides a row") {
  CHECK(swizzle_for(256, 128) == 128);
  CHECK(swizzle_for(192, 128) == 64);
  CHECK(swizzle_for(96, 128) == 32);
  CHECK(swizzle_for(48, 128) == 0);
  CHECK(swizzle_for(256, 64) == 64);
}

}  // namespace
}  // namespace tgauge::gpu
