#include <array>
#include <unordered_map>

#include "ir/base/error.h"
#include "ir/ops/families/rows.h"
#include "ir/ops/op.h"

namespace tgauge {
namespace {

#define TGAUGE_NAME(id) #id,
constexpr std::array<std::string_view, kOpCount> kIdNames = {TGAUGE_EACH_OP(TGAUGE_NAME)};
#undef TGAUGE_NAME

struct Table {
  Table() {
    add(Family::Elementwise, ops::elementwise());
    add(Family::Movement, ops::views());
    add(Family::Movement, ops::movement());
    add(Family::Movement, ops::resize());
    add(Family::Irregular, ops::irregular());
    add(Family::Reducing, ops::reducing());
    add(Family::Window, ops::windows());
    add(Family::Activation, ops::activations());
    add(Family::Normalising, ops::normalising());
    add(Family::Quantised, ops::quantised());
    add(Family::Elementwise, ops::library_functions());
    for (const auto rows :
         {ops::norms, ops::attention, ops::recurrent, ops::contractions, ops::losses, ops::sampling,
          ops::transforms, ops::placement, ops::packing, ops::fused})
      add(Family::Layer, rows());
    add(Family::Selecting, ops::selecting());
    add(Family::Irregular, ops::opaque());
    add(Family::Irregular, ops::programs());
    add(Family::Irregular, ops::imported());
    for (size_t i = 0; i < kOpCount; ++i) {
      if (by_id[i].name.empty())
        broken(
            fmt::format("{} has no row; add one to its family in ir/ops/families/", kIdNames[i]));
    }
  }

  void add(Family family, ops::Rows rows) {
    for (OpDef& row : rows) {
      row.family = family;
      if (row.name.empty()) row.name = kIdNames[index_of(row.id)];
      if (row.onnx_name.empty()) row.onnx_name = row.name;
      if (row.is_listed() && !row.is_composite()) row.primitive = row.id;
      OpDef& stored = by_id[index_of(row.id)];
      if (!stored.name.empty()) broken(fmt::format("the op table has two rows for {}", row.name));
      stored = std::move(row);
      by_name[stored.name] = &stored;
      if (stored.is_listed()) listed.push_back(&stored);
    }
  }

  std::array<OpDef, kOpCount> by_id{};
  std::unordered_map<std::string_view, const OpDef*> by_name;
  std::vector<const OpDef*> listed;
};

const Table& table() {
  static const Table instance;
  return instance;
}

}  // namespace

const OpDef& def_of(Op op) { return table().by_id[index_of(op)]; }

const std::vector<const OpDef*>& all_ops() { return table().listed; }

const OpDef* find_op(std::string_view name) {
  const auto found = table().by_name.find(name);
  return found == table().by_name.end() ? nullptr : found->second;
}

const OpDef& op_named(std::string_view name) {
  const OpDef* def = find_op(name);
  if (def == nullptr) broken(fmt::format("the op table has no {}", name));
  return *def;
}

const OpDef& parse_op(std::string_view name) {
  if (const OpDef* def = find_op(name); def != nullptr && def->is_listed()) return *def;
  const std::string lower = lowercase(name);
  Names known;
  for (const OpDef* def : all_ops()) {
    if (lowercase(def->name) == lower) return *def;
    known.push_back(def->name);
  }
  reject("unknown op {}; {} (`tgauge list ops` shows them all)", in_quotes(name),
         suggestion(name, known));
}

}  // namespace tgauge
