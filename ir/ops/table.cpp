#include <unordered_map>

#include "ir/base/error.h"
#include "ir/ops/families/rows.h"
#include "ir/ops/op.h"

namespace tgauge {
namespace {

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
    add(Family::Irregular, ops::opaque());
    add(Family::Irregular, ops::programs());
    add(Family::Irregular, ops::imported());
  }

  void add(Family family, ops::Rows rows) {
    for (OpDef& row : rows) {
      row.family = family;
      const OpDef& stored = by_name.emplace(row.name, row).first->second;
      if (!stored.internal) listed.push_back(&stored);
    }
  }

  std::unordered_map<std::string_view, OpDef> by_name;
  std::vector<const OpDef*> listed;
};

const Table& table() {
  static const Table instance;
  return instance;
}

}  // namespace

const std::vector<const OpDef*>& all_ops() { return table().listed; }

const OpDef* find_op(std::string_view name) {
  const auto found = table().by_name.find(name);
  return found == table().by_name.end() ? nullptr : &found->second;
}

const OpDef& op_named(std::string_view name) {
  const OpDef* def = find_op(name);
  if (def == nullptr) broken(fmt::format("the op table has no {}", name));
  return *def;
}

const OpDef& parse_op(std::string_view name) {
  if (const OpDef* def = find_op(name); def != nullptr && !def->internal) return *def;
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
