#pragma once

#include <map>
#include <optional>

#include "lowering/faults.h"
#include "lowering/gradients/routines.h"
#include "lowering/gradients/usage.h"

namespace tgauge::gradients {

/// Gives a routine's backward pass the values of its forward pass.
///
/// A value is stored by the forward pass, or else computed again: each block of the backward pass
/// starts with a replay of that block, which fills its locals. An element that is later overwritten
/// needs a tape either way, which only a stored one has for all iterations at once.
///
/// All that could be needed is written here. Pruning then leaves what is.
class Tapes {
 public:
  /// New tensors go into `table`, which starts with those of `source`.
  Tapes(const routine::Routine& source, const Usage& usage, routine::Routine& table, Store store,
        Fault fault);

  /// The tensors that the forward pass may give to the backward pass.
  const std::vector<size_t>& stored() const { return stored_; }

  /// The block, which now also fills those.
  routine::Block recording(const routine::Block& block);
  /// What must come before the block's backward pass.
  routine::Block replay(const routine::Block& block);
  /// What a part of the source gave, as the backward pass gets it.
  routine::Expr value(const routine::Expr& part) const { return value(part, {}); }

 private:
  /// For the tensors that a replay writes: the one that it writes in the place of each.
  using Copies = std::map<size_t, size_t>;

  struct Replay {
    Copies copies;
    /// The tensors that the replayed block itself declares.
    std::vector<size_t> own;
    routine::Block declarations;
  };

  bool is_overwritten(const routine::Expr& part) const;
  bool stores(size_t local) const;
  bool stores(const routine::Expr& part) const;
  /// A new tensor with a copy of `type` for each iteration, at the copy of the current one.
  std::optional<routine::Expr> new_tape(const std::string& name, TensorType type,
                                        std::span<const routine::Loop* const> loops);
  routine::Expr value(const routine::Expr& part, const Copies& copies) const;
  routine::Block replayed(const routine::Block& block, Replay& replay);
  void replay_tapes(const routine::Stmt& stmt, Replay& replay, routine::Block& block);

  const routine::Routine& source_;
  const Usage& usage_;
  routine::Routine& table_;
  Store store_;
  Fault fault_;
  std::vector<size_t> stored_;
  // The place on a tape of a part of an expression, and of a local's final value.
  std::map<const routine::Expr*, routine::Expr> stored_parts_;
  std::map<const routine::Expr*, routine::Expr> replayed_parts_;
  std::map<size_t, routine::Expr> stored_locals_;
};

/// A tensor with none of its indices.
routine::Expr whole(const routine::Routine& table, size_t tensor);

/// Copies each element of `from` to `to`. Each of those has its first indices already.
routine::Block copy_of(routine::Routine& table, routine::Expr from, routine::Expr to);

}  // namespace tgauge::gradients
