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
  /// A constant's elements.
  std::optional<Tensor> data;

  int64_t bytes() const { return size * byte_size(dtype); }
};

/// A tensor's place in a storage. Strides count elements.
struct Buffer {
  std::string name;
  TensorType type;
  StorageId storage;
  Ints strides;
};

struct Stmt;
using Block = std::vector<Stmt>;

/// Counts from 0 up to an extent of at least 1.
struct For {
  LoopId id;
  int64_t extent;
  Block body;
};

struct If {
  Expr condition;
  Block body;
};

struct Store {
  Element element;
  Expr value;
};

struct Assign {
  LocalId local;
  Expr value;
};

struct Stmt {
  std::variant<For, If, Store, Assign> kind;
};

struct Kernel {
  /// What it computes, for messages: "node 3 (Concat)".
  std::string label;
  /// The dtype of each local, by id.
  std::vector<DType> locals;
  Block body;
};

struct Program {
  std::vector<Storage> storages;
  std::vector<Buffer> buffers;
  /// In the order in which they run.
  std::vector<Kernel> kernels;
  /// The graph's, in its order. Each fills its storage in row-major order.
  std::vector<BufferId> inputs;
  std::vector<BufferId> outputs;
  /// A product may go into a sum unrounded.
  bool may_fuse_multiply_add = false;

  const Buffer& buffer(BufferId id) const { return buffers[index_of(id)]; }
  const Storage& storage(StorageId id) const { return storages[index_of(id)]; }
};

Ints row_major_strides(const Shape& shape);

/// What each storage holds before a run on `inputs`, by id. Null for a result.
std::vector<const Tensor*> initial_contents(const Program& program,
                                            const std::vector<Tensor>& inputs);

}  // namespace tgauge::loops
