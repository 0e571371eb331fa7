#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lowering/loops/expr.h"

/// The loop IR: kernels of statements over buffers, which are views of storage.
namespace tgauge::loops {

enum class StorageId : uint32_t {};

constexpr size_t index_of(StorageId id) { return static_cast<size_t>(id); }

/// One allocation. No two overlap, and kernels write only to those of results.
struct Storage {
  std::string name;
  DType dtype;
  int64_t size;
  Role role;
  /// A constant's elements, in the order of memory.
  std::optional<Tensor> data;
  /// It belongs to a loop, and not to the whole program.
  bool is_local = false;

  int64_t bytes() const { return size * byte_size(dtype); }
};

/// A tensor's place in a storage. Strides and the offset count elements.
struct Buffer {
  std::string name;
  TensorType type;
  StorageId storage;
  Ints strides;
  int64_t offset = 0;

  /// It is a loop program's local tensor, with one copy for each iteration around it. So many
  /// leading axes tell the copies apart.
  int64_t copy_axes = 0;

  /// Of the element whose row-major number is `element`.
  int64_t position(int64_t element) const;
  /// Its elements follow each other in row-major order.
  bool is_dense() const;
};

/// A value's name with these is that of its running total, and of its copy in a chosen layout.
inline constexpr std::string_view kTotalSuffix = ".total";
inline constexpr std::string_view kPackedSuffix = ".packed";

struct Stmt;
using Block = std::vector<Stmt>;

/// Counts from 0 up to an extent of at least 1.
struct For {
  LoopId id;
  int64_t extent;
  Block body;
  /// So many iterations run together, statement by statement. Lanes past the extent are masked.
  int64_t lanes = 1;
  bool is_unrolled = false;
  bool is_parallel = false;
  /// Buffers that each iteration has to itself, unwritten at its start.
  std::vector<BufferId> locals;

  /// The same loop with another body.
  For around(Block other) const;
  bool is_vector() const { return lanes > 1; }
  bool is_plain() const { return !is_vector() && !is_unrolled && !is_parallel && locals.empty(); }
};

struct If {
  Expr condition;
  Block body;
};

struct Store {
  Element element;
  Expr value;
  /// Makes it an update, which combines the element's old value with `value`.
  std::optional<Opcode> combine;
  /// Such updates of one element may come in any order.
  bool any_order = false;
  /// On a GPU, they may even come at once.
  bool is_atomic = false;

  /// What the element holds afterwards.
  Expr result() const;
};

struct Stmt {
  std::variant<For, If, Store> kind;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
};

struct Kernel {
  /// What it computes, for messages: "y (Concat)".
  std::string label;
  /// The values whose loops it holds. The last is its own, and others have been fused into it.
  std::vector<BufferId> owners;
  Block body;
  /// Some of its loops are a user's own, and not those of an op.
  bool holds_loop_program = false;
};

/// An element's place in its storage, as a sum.
struct Position {
  Affine affine;
  Exprs others;
};

struct Program {
  /// Passes leave behind storages and buffers that nothing uses.
  std::vector<Storage> storages;
  std::vector<Buffer> buffers;
  /// In the order in which they run.
  std::vector<Kernel> kernels;
  /// The graph's, in its order. Each fills its storage in row-major order.
  std::vector<BufferId> inputs;
  std::vector<BufferId> outputs;
  /// A product may go into a sum unrounded.
  bool may_fuse_multiply_add = false;
  /// A subnormal may become zero.
  bool may_flush = false;

  const Buffer& buffer(BufferId id) const { return buffers[index_of(id)]; }
  const Storage& storage(StorageId id) const { return storages[index_of(id)]; }
  const Storage& storage_of(BufferId id) const { return storage(buffer(id).storage); }

  BufferId add(Buffer buffer);
  /// A buffer with a new storage, which is as long as the strides need.
  BufferId allocate(std::string name, TensorType type, Ints strides, Role role = Role::Result);
  /// The same for one that a loop will have among its locals.
  BufferId allocate_local(std::string name, TensorType type, Ints strides);

  Expr load(BufferId id, Exprs indices) const;
  Position position_terms(const Element& element) const;
  /// The same as one expression.
  Expr position(const Element& element) const;
  bool fills_storage(BufferId id) const;
  bool is_output(StorageId id) const;
};

/// Strides for axes that lie in `order`, the outermost first. Rows are padded to a multiple of
/// `row_multiple`.
Ints strides_for(const Shape& shape, const Ints& order, int64_t row_multiple = 1);
Ints row_major_strides(const Shape& shape);

/// What each storage holds before a run on `inputs`, by id. Null for a result.
std::vector<const Tensor*> initial_contents(const Program& program,
                                            const std::vector<Tensor>& inputs);

}  // namespace tgauge::loops
