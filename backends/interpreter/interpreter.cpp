#include "backends/interpreter/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "backends/interpreter/scalar.h"
#include "backends/run_error.h"

namespace tgauge::loops {
namespace {

/// The contents of one storage.
struct Memory {
  std::vector<Scalar> elements;
  std::vector<bool> written;
};

Memory allocate(const Storage& storage, const Tensor* contents) {
  Memory memory{std::vector<Scalar>(storage.size),
                std::vector<bool>(storage.size, contents != nullptr)};
  for (int64_t i = 0; contents != nullptr && i < storage.size; ++i) {
    memory.elements[i] = is_float(storage.dtype)
                             ? Scalar{.real = contents->real(i)}
                             : Scalar{.integer = static_cast<int64_t>(contents->integer(i))};
  }
  return memory;
}

Tensor read_output(const Buffer& buffer, const Memory& memory) {
  const auto unwritten = std::ranges::find(memory.written, false);
  if (unwritten != memory.written.end()) {
    const Ints index = coordinates_of(unwritten - memory.written.begin(), buffer.type.shape);
    throw RunError(Verdict::MemoryError,
                   fmt::format("the output {}{} is never written", buffer.name, list_text(index)));
  }
  if (is_float(buffer.type.dtype)) {
    std::vector<double> reals(memory.elements.size());
    std::ranges::transform(memory.elements, reals.begin(), &Scalar::real);
    return Tensor::from_reals(buffer.type, reals);
  }
  std::vector<Wide> integers(memory.elements.size());
  std::ranges::transform(memory.elements, integers.begin(), &Scalar::integer);
  return Tensor::from_integers(buffer.type, integers);
}

using Action = std::function<void()>;
using Evaluator = std::function<Scalar()>;

/// Finds an element in its storage, checking each index against its own axis.
class Locator {
 public:
  Locator(const Buffer& buffer, std::vector<Evaluator> indices)
      : buffer_(&buffer), indices_(std::move(indices)) {}

  int64_t position(std::string_view access) const {
    int64_t position = 0;
    for (size_t axis = 0; axis < indices_.size(); ++axis) {
      const int64_t index = indices_[axis]().integer;
      if (index < 0 || index >= buffer_->type.shape[axis]) {
        fail(access, "is outside " + to_string(buffer_->type));
      }
      position += index * buffer_->strides[axis];
    }
    return position;
  }

  [[noreturn]] void fail(std::string_view access, std::string_view problem) const {
    Ints index;
    for (const Evaluator& evaluator : indices_) index.push_back(evaluator().integer);
    throw RunError(Verdict::MemoryError,
                   fmt::format("the {} {}{} {}", access, buffer_->name, list_text(index), problem));
  }

 private:
  const Buffer* buffer_;
  std::vector<Evaluator> indices_;
};

/// Turns a kernel into closures, so that nothing is looked up inside its loops. They point into
/// this object.
class KernelRunner {
 public:
  KernelRunner(const Program& program, const Kernel& kernel, std::vector<Memory>& memories)
      : program_(program), kernel_(kernel), memories_(memories), locals_(kernel.locals.size()) {}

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
    return [&counter = counters_[loop.id], extent = loop.extent, body = action(loop.body)] {
      for (counter = 0; counter < extent; ++counter) body();
    };
  }

  Action action(const If& branch) {
    return [condition = evaluator(branch.condition), body = action(branch.body)] {
      if (condition().integer != 0) body();
    };
  }

  Action action(const Store& store) {
    return [&memory = memory_of(store.element), place = locator(store.element),
            value = evaluator(store.value)] {
      const Scalar result = value();
      const int64_t position = place.position("write to");
      memory.elements[position] = result;
      memory.written[position] = true;
    };
  }

  Action action(const Assign& assign) {
    return [&local = locals_[index_of(assign.local)], value = evaluator(assign.value)] {
      local = value();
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

  Evaluator evaluator(const Local& local, DType) {
    return [&value = locals_[index_of(local.id)]] { return value; };
  }

  Evaluator evaluator(const Affine& form, DType) {
    std::vector<std::pair<const int64_t*, int64_t>> terms;
    terms.reserve(form.coefficients.size());
    for (const auto& [loop, factor] : form.coefficients)
      terms.emplace_back(&counters_[loop], factor);
    return [terms = std::move(terms), constant = form.constant] {
      int64_t sum = constant;
      for (const auto& [counter, factor] : terms) sum += *counter * factor;
      return Scalar{.integer = sum};
    };
  }

  Evaluator evaluator(const Element& element, DType) {
    return [&memory = memory_of(element), place = locator(element)] {
      const int64_t position = place.position("read of");
      if (!memory.written[position]) place.fail("read of", "comes before any write to it");
      return memory.elements[position];
    };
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

  Memory& memory_of(const Element& element) {
    return memories_[index_of(program_.buffer(element.buffer).storage)];
  }

  Locator locator(const Element& element) {
    return {program_.buffer(element.buffer), evaluators(element.indices)};
  }

  const Program& program_;
  const Kernel& kernel_;
  std::vector<Memory>& memories_;
  std::vector<Scalar> locals_;
  std::map<LoopId, int64_t> counters_;
};

}  // namespace

std::vector<Tensor> interpret(const Program& program, const std::vector<Tensor>& inputs) {
  const std::vector<const Tensor*> contents = initial_contents(program, inputs);
  std::vector<Memory> memories(contents.size());
  std::ranges::transform(program.storages, contents, memories.begin(), allocate);

  for (const Kernel& kernel : program.kernels) KernelRunner(program, kernel, memories).run();

  std::vector<Tensor> outputs;
  for (const BufferId id : program.outputs) {
    const Buffer& buffer = program.buffer(id);
    outputs.push_back(read_output(buffer, memories[index_of(buffer.storage)]));
  }
  return outputs;
}

}  // namespace tgauge::loops
