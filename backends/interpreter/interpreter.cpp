#include "backends/interpreter/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "backends/interpreter/memory.h"
#include "lowering/loops/traversal.h"
#include "targets/run_error.h"

namespace tgauge::loops {
namespace {

using Action = std::function<void()>;
using Evaluator = std::function<Scalar()>;

/// An affine form that points at the counters.
struct Linear {
  int64_t constant = 0;
  std::vector<std::pair<const int64_t*, int64_t>> terms;

  int64_t value() const {
    int64_t sum = constant;
    for (const auto& [counter, factor] : terms) sum += *counter * factor;
    return sum;
  }
};

/// Nearly all are affine, and those cost no call.
struct Index {
  Linear linear;
  Evaluator other;

  int64_t value() const { return other ? other().integer : linear.value(); }
};

/// One element of a buffer. Each index is checked against its own axis.
class Place {
 public:
  Place(const Buffer& buffer, Memory& memory, const Threads& threads, std::vector<Index> indices)
      : buffer_(&buffer), memory_(&memory), threads_(&threads), indices_(std::move(indices)) {}

  Scalar read() const {
    const int64_t position = checked_position(false);
    if (!memory_->is_written(position)) fail(false, "comes before any write to it");
    return memory_->read(position);
  }

  int64_t position_to_write() const { return checked_position(true); }
  Memory& memory() const { return *memory_; }

 private:
  int64_t checked_position(bool writes) const {
    int64_t position = buffer_->offset;
    for (size_t axis = 0; axis < indices_.size(); ++axis) {
      const int64_t index = indices_[axis].value();
      if (index < 0 || index >= buffer_->type.shape[axis])
        fail(writes, "is outside " + to_string(buffer_->type));
      position += index * buffer_->strides[axis];
    }
    if (threads_->current != 0 && memory_->races(position, writes, *threads_))
      fail(writes, "races with another thread");
    return position;
  }

  [[noreturn]] void fail(bool writes, std::string_view problem) const {
    Ints index;
    for (const Index& one : indices_) index.push_back(one.value());
    throw RunError(Verdict::MemoryError,
                   fmt::format("the {} {}{} {}", writes ? "write to" : "read of",
                               printable(buffer_->name), list_text(index), problem));
  }

  const Buffer* buffer_;
  Memory* memory_;
  const Threads* threads_;
  std::vector<Index> indices_;
};

/// Turns a kernel into closures, so that nothing is looked up inside its loops. They point into
/// this object.
class KernelRunner {
 public:
  KernelRunner(const Program& program, const Kernel& kernel, std::vector<Memory>& memories,
               Threads& threads)
      : program_(program), kernel_(kernel), memories_(memories), threads_(threads) {}

  void run() {
    try {
      action(kernel_.body)();
    } catch (const RunError& error) {
      throw RunError(error.verdict, fmt::format("{}: {}", kernel_.label, error.what()));
    }
  }

 private:
  Action action(const Block& block) {
    std::vector<Action> steps;
    for (const Stmt& stmt : block) {
      steps.push_back(std::visit([&](const auto& kind) { return this->action(kind); }, stmt.kind));
    }
    if (steps.size() == 1) return std::move(steps.front());
    return [steps = std::move(steps)] {
      for (const Action& step : steps) step();
    };
  }

  Action action(const For& loop) {
    if (loop.is_vector()) return vector_action(loop);
    if (!in_vector_.empty()) in_vector_.push_back(&loop);
    Action body = action(loop.body);
    if (!in_vector_.empty()) in_vector_.pop_back();
    for (const BufferId id : loop.locals) {
      body = [&memory = memory_of(id), inner = std::move(body)] {
        memory.forget();
        inner();
      };
    }
    return [this, &loop, &counter = counters_[loop.id], body = std::move(body)] {
      if (loop.is_parallel) threads_.first = ++threads_.started;
      for (counter = 0; counter < loop.extent; ++counter) {
        if (loop.is_parallel) threads_.current = ++threads_.started;
        body();
      }
      if (loop.is_parallel) threads_.current = 0;
    };
  }

  Action vector_action(const For& loop) {
    in_vector_ = {&loop};
    Action body = action(loop.body);
    in_vector_.clear();
    return [this, &loop, body = std::move(body)] {
      for (int64_t first = 0; first < loop.extent; first += loop.lanes) {
        lanes_ = count_up(first, std::min(first + loop.lanes, loop.extent));
        body();
      }
    };
  }

  /// The counter of the vector loop that is open.
  int64_t& lane_counter() { return counters_[in_vector_.front()->id]; }

  Action action(const If& branch) {
    Evaluator condition = evaluator(branch.condition);
    Action body = action(branch.body);
    if (in_vector_.empty()) {
      return [condition = std::move(condition), body = std::move(body)] {
        if (condition().integer != 0) body();
      };
    }
    return [this, &counter = lane_counter(), condition = std::move(condition),
            body = std::move(body)] {
      Ints outer = lanes_;
      std::erase_if(lanes_, [&](int64_t lane) {
        counter = lane;
        return condition().integer == 0;
      });
      body();
      lanes_ = std::move(outer);
    };
  }

  Action action(const Store& store) {
    Place target = place(store.element);
    Evaluator value = evaluator(store.result());
    if (in_vector_.empty()) {
      return [target = std::move(target), value = std::move(value)] {
        const Scalar result = value();
        target.memory().write(target.position_to_write(), result);
      };
    }
    // All lanes read before any writes, unless they add up to one total.
    return [this, &counter = lane_counter(), target = std::move(target), value = std::move(value),
            in_turn = is_reduced_over(store, in_vector_)] {
      writes_.clear();
      for (const int64_t lane : lanes_) {
        counter = lane;
        const Scalar result = value();
        writes_.emplace_back(target.position_to_write(), result);
        if (in_turn) target.memory().write(writes_.back().first, result);
      }
      for (const auto& [position, result] : writes_) target.memory().write(position, result);
    };
  }

  Evaluator evaluator(const Expr& expr) {
    return std::visit([&](const auto& kind) { return this->evaluator(kind, expr.dtype()); },
                      expr.node().kind);
  }

  std::vector<Evaluator> evaluators(const Exprs& exprs) {
    std::vector<Evaluator> all;
    for (const Expr& expr : exprs) all.push_back(evaluator(expr));
    return all;
  }

  static Evaluator evaluator(const Integer& integer, DType) {
    return [integer] { return Scalar{.integer = integer.value}; };
  }

  static Evaluator evaluator(const Real& real, DType) {
    return [real] { return Scalar{.real = real.value}; };
  }

  Linear linear(const Affine& form) {
    Linear made{form.constant};
    for (const auto& [loop, factor] : form.coefficients)
      made.terms.emplace_back(&counters_[loop], factor);
    return made;
  }

  Evaluator evaluator(const Affine& form, DType) {
    return [sum = linear(form)] { return Scalar{.integer = sum.value()}; };
  }

  Evaluator evaluator(const Element& element, DType) {
    return [source = place(element)] { return source.read(); };
  }

  Evaluator evaluator(const Apply& apply, DType to) {
    const Opcode opcode = apply.opcode;
    const DType from = apply.operands.back().dtype();
    std::vector<Evaluator> x = evaluators(apply.operands);
    if (opcode == Opcode::Cast)
      return [x = std::move(x), from, to] { return convert(x[0](), from, to); };
    if (opcode == Opcode::Select) {
      return [x = std::move(x)] {
        const Scalar yes = x[1]();
        const Scalar no = x[2]();
        return x[0]().integer != 0 ? yes : no;
      };
    }
    return [x = std::move(x), opcode, from] {
      const Scalar first = x[0]();
      return evaluate(opcode, from, first, x.size() > 1 ? x[1]() : first);
    };
  }

  Memory& memory_of(BufferId id) { return memories_[index_of(program_.buffer(id).storage)]; }

  Place place(const Element& element) {
    std::vector<Index> indices;
    for (const Expr& position : element.indices) {
      const auto* form = position.as<Affine>();
      indices.push_back(form != nullptr ? Index{linear(*form)} : Index{{}, evaluator(position)});
    }
    return {program_.buffer(element.buffer), memory_of(element.buffer), threads_,
            std::move(indices)};
  }

  const Program& program_;
  const Kernel& kernel_;
  std::vector<Memory>& memories_;
  Threads& threads_;
  std::map<LoopId, int64_t> counters_;
  /// While closures are made: the vector loop that is open, and the loops inside it.
  Nest in_vector_;
  /// While they run: the counters of the lanes that are on, and what those are about to write.
  Ints lanes_;
  std::vector<std::pair<int64_t, Scalar>> writes_;
};

}  // namespace

std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& inputs) {
  const std::vector<const Tensor*> contents = initial_contents(program, inputs);
  const std::vector<bool> used = used_storages(program);
  std::vector<Memory> memories(contents.size());
  for (size_t id = 0; id < memories.size(); ++id) {
    if (used[id]) memories[id] = Memory(program.storages[id], contents[id]);
  }

  Threads threads;
  for (const Kernel& kernel : program.kernels)
    KernelRunner(program, kernel, memories, threads).run();

  std::vector<Tensor> outputs;
  for (const BufferId id : program.outputs) {
    const Buffer& buffer = program.buffer(id);
    outputs.push_back(memories[index_of(buffer.storage)].as_output(buffer));
  }
  return outputs;
}

}  // namespace tgauge::loops
