#pragma once

#include <unordered_map>
#include <vector>

#include "ir/routine/routine.h"

namespace tgauge::gradients {

using LoopPath = std::vector<const routine::Loop*>;

/// Where a routine in normal form declares, writes and reads its tensors. It borrows the routine.
class Usage {
 public:
  explicit Usage(const routine::Routine& source);

  /// Those around a part of an expression, the outermost first.
  const LoopPath& loops_around(const routine::Expr& part) const { return places_.at(&part).loops; }
  /// Those around a tensor's declaration.
  const LoopPath& loops_around(size_t tensor) const { return tensors_[tensor].loops; }

  /// Whether the element that this reads keeps its value for as long as its tensor lives.
  bool is_final(const routine::Expr& read) const;
  /// Whether some element of it is written several times, as the total of a loop.
  bool is_reduction(size_t tensor) const;
  /// Whether it holds no floats, but depends on how some are rounded.
  bool is_decision(size_t tensor) const;
  /// Whether it is never read, and nothing in it is ever overwritten.
  bool is_only_filled(size_t tensor) const;
  /// Whether no iteration reads or overwrites what another has written.
  bool has_independent_iterations(const routine::Loop& loop) const;

 private:
  struct Place {
    size_t statement;
    LoopPath loops;
  };

  struct Uses {
    LoopPath loops;
    std::vector<const routine::Assign*> writes;
    std::vector<const routine::Expr*> reads;
    bool follows_floats = false;
  };

  void visit(const routine::Block& block, Place& here);

  const routine::Routine& source_;
  std::unordered_map<const routine::Expr*, Place> places_;
  std::vector<Uses> tensors_;
};

}  // namespace tgauge::gradients
