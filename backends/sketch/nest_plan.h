#pragma once

#include "ir/case/schedule.h"
#include "lowering/loops/traversal.h"
#include "targets/builtin/knobs.h"

namespace tgauge::builtin {

/// How the busiest nest of one kernel is to run. It borrows the program.
class NestPlan {
 public:
  NestPlan(const loops::Program& program, const loops::Kernel& kernel, int64_t vector_bytes,
           Knobs& knobs);

  /// It keeps a tile of totals in registers while it runs through a reduction.
  bool is_tiled() const { return is_tiled_; }
  size_t depth() const { return nest_.size(); }

  /// Layouts in which the lanes of its vectors are neighbours.
  void add_layouts(std::vector<Step>& steps) const;
  void add_loop_steps(std::vector<Step>& steps) const;

 private:
  void add_tile_steps(std::vector<Step>& steps) const;
  /// The axis of an access along which the vector loop runs, if there is one.
  std::optional<int64_t> vector_axis(const loops::Access& access) const;

  const loops::Program& program_;
  Knobs& knobs_;
  std::string name_;
  int64_t lanes_ = 1;
  /// Those of the busiest statement, with its write last.
  loops::Accesses accesses_;
  loops::Nest nest_;
  /// The loops that move the write, and those that don't.
  loops::Nest spatial_;
  loops::Nest reducing_;
  bool is_tiled_ = false;
  /// Null for none.
  const loops::For* vector_ = nullptr;
};

}  // namespace tgauge::builtin
