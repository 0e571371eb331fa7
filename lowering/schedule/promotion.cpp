#include <algorithm>

#include "lowering/schedule/footprint.h"
#include "lowering/schedule/steps.h"

namespace tgauge::loops {
namespace {

/// A tile of this size may fit in registers, which it only gets if all its indices are constants.
constexpr int64_t kMostUnrolledElements = 512;

bool has_same_indices(const Access& a, const Access& b) {
  return std::ranges::equal(
      a.element->indices, b.element->indices,
      [](const Expr& x, const Expr& y) { return *x.as<Affine>() == *y.as<Affine>(); });
}

/// Gives one iteration of a loop its own copy of the part of a buffer that it uses.
class Promotion {
 public:
  Promotion(Program& program, const Site& site, const LoweringOptions& options)
      : program_(program),
        site_(site),
        depth_(site.outer.size() + 1),
        fault_(options.fault),
        budget_(local_budget(options)) {}

  /// `taken` is the local memory that the kernel has already, and grows by this buffer.
  BlockOrRefusal run(const std::string& value, int64_t& taken) && {
    if (site_.loop.is_vector() || std::ranges::any_of(site_.outer, &For::is_vector))
      return refuse("the lanes of a vector can't have local buffers");
    if (MaybeRefusal refusal = find_accesses(value)) return *refusal;
    const std::optional<Footprint> footprint = footprint_of(accesses_, depth_);
    if (!footprint) return refuse("its indices aren't affine, or move apart");
    box_ = *footprint;
    if (MaybeRefusal refusal = plan_copies()) return *refusal;

    const TensorType type{program_.buffer(original_).type.dtype, box_.shape};
    double bytes = byte_size(type.dtype);
    for (const int64_t dim : type.shape) bytes *= static_cast<double>(dim);
    if (static_cast<double>(taken) + bytes > static_cast<double>(budget_))
      return refuse("the kernel's local buffers would take more than {} KiB", budget_ >> 10);
    taken += type.bytes();
    return Block{{with_local(type)}};
  }

 private:
  StorageId storage_of(const Access& access) const {
    return program_.buffer(access.buffer()).storage;
  }

  MaybeRefusal find_accesses(const std::string& value) {
    accesses_ = accesses_to(program_, site_, value);
    if (accesses_.empty()) return refuse("the loop doesn't use {}", value);
    original_ = accesses_.front().buffer();
    if (program_.storage_of(original_).is_local) return refuse("it is local already");
    is_written_ = std::ranges::any_of(accesses_, &Access::writes);
    const bool is_aliased = std::ranges::any_of(site_.accesses(), [&](const Access& other) {
      return other.buffer() != original_ && storage_of(other) == storage_of(accesses_.front()) &&
             (is_written_ || other.writes());
    });
    return is_aliased ? MaybeRefusal(refuse("the loop also uses it through a view")) : std::nullopt;
  }

  /// A copy touches the whole box. That is only safe where the loop does too, or where nothing in
  /// the kernel writes.
  MaybeRefusal plan_copies() {
    const Access& first = accesses_.front();
    const bool changes =
        std::ranges::any_of(accesses_in(site_.kernel.body), [&](const Access& access) {
          return access.writes() && storage_of(access) == storage_of(first);
        });
    if (changes && !covers(first, box_, depth_))
      return refuse("the loop uses only part of a box of it");
    copies_in_ = first.reads() && (!is_written_ || fault_ != Fault::PromoteWithoutCopyIn);
    const auto comes_after_first = [&](const Access& access) {
      const bool shares_a_loop = std::min(access.loops.size(), first.loops.size()) > depth_ &&
                                 access.loops[depth_] == first.loops[depth_];
      return !shares_a_loop || has_same_indices(access, first);
    };
    if (!first.reads() && !std::ranges::all_of(accesses_, comes_after_first))
      return refuse("the loop may read an element before it writes it");
    copies_out_ = is_written_ && (first.reads() || is_needed_elsewhere());
    return std::nullopt;
  }

  bool is_needed_elsewhere() const {
    const StorageId storage = storage_of(accesses_.front());
    size_t uses = 0;
    for (const Kernel& kernel : program_.kernels) {
      if (fault_ == Fault::PromoteWithoutCopyOut && &kernel != &site_.kernel) continue;
      for_each_element(kernel.body, [&](const Element& element) {
        uses += program_.buffer(element.buffer).storage == storage ? 1 : 0;
      });
    }
    return uses > accesses_.size() || program_.is_output(storage);
  }

  For with_local(const TensorType& type) {
    // It keeps the order in which the buffer's axes lie.
    const Buffer original = program_.buffer(original_);
    order_ = count_up(0, type.rank());
    std::ranges::sort(order_, std::greater(), [&](int64_t axis) {
      const int64_t stride = original.strides[axis];
      return std::pair(stride == 0 ? INT64_MAX : std::abs(stride), -axis);
    });
    local_ =
        program_.allocate_local(original.name + ".local", type, strides_for(type.shape, order_));

    For loop = site_.loop.around(copies_in_ ? copy(false) : Block());
    loop.locals.push_back(local_);
    std::ranges::move(changed(site_.loop.body, [&](const Expr& expr) { return localised(expr); }),
                      std::back_inserter(loop.body));
    if (copies_out_) std::ranges::move(copy(true), std::back_inserter(loop.body));
    return loop;
  }

  Expr localised(const Expr& expr) const {
    const auto* element = expr.as<Element>();
    if (element == nullptr || element->buffer != original_) return expr;
    return program_.load(local_, box_.within(element->indices));
  }

  Block copy_one(const Exprs& in_order, bool outwards) const {
    Nest fixed = site_.outer;
    fixed.push_back(&site_.loop);
    Exprs inside = in_order;
    for (size_t place = 0; place < order_.size(); ++place) inside[order_[place]] = in_order[place];
    Exprs outside;
    Exprs in_bounds;
    for (size_t axis = 0; axis < inside.size(); ++axis) {
      outside.push_back(inside[axis] + index(box_.origin[axis]));
      const Range corner = range_of(box_.origin[axis], fixed);
      const int64_t dim = program_.buffer(original_).type.shape[axis];
      if (corner.least < 0) in_bounds.push_back(index(0) <= outside.back());
      if (corner.most + box_.shape[axis] > dim) in_bounds.push_back(outside.back() < index(dim));
    }
    Block move = {{outwards ? Store{{original_, outside}, program_.load(local_, inside)}
                            : Store{{local_, inside}, program_.load(original_, outside)}}};
    return in_bounds.empty() ? move : Block{{If{all_of(in_bounds), std::move(move)}}};
  }

  /// It is as vectorised and as unrolled as the code that it serves.
  Block copy(bool outwards) const {
    Shape shape;
    for (const int64_t axis : order_) shape.push_back(box_.shape[axis]);
    Block nest = nest_over(shape, local_, "i",
                           [&](const Exprs& point) { return copy_one(point, outwards); });
    int64_t lanes = 1;
    holds_loop(site_.loop.body, [&](const For& loop) { return (lanes = loop.lanes) > 1; });
    const bool unrolls = element_count(shape) <= kMostUnrolledElements / (lanes > 1 ? 1 : 16) &&
                         holds_loop(site_.loop.body, &For::is_unrolled);
    for (auto* loop = std::get_if<For>(&nest.front().kind); loop != nullptr;) {
      auto* inner = std::get_if<For>(&loop->body.front().kind);
      loop->is_unrolled = unrolls;
      if (inner == nullptr) loop->lanes = lanes;
      loop = inner;
    }
    return nest;
  }

  Program& program_;
  const Site& site_;
  size_t depth_;
  Fault fault_;
  int64_t budget_;

  BufferId original_{};
  Accesses accesses_;
  Footprint box_;
  bool is_written_ = false;
  bool copies_in_ = false;
  bool copies_out_ = false;
  BufferId local_{};
  Ints order_;
};

}  // namespace

MaybeRefusal promote(Program& program, const Step& step, const LoweringOptions& options) {
  std::optional<int64_t> taken;
  return change_loop(program, step, [&](const Site& site) {
    if (!taken) taken = local_bytes(program, site.kernel.body);
    return Promotion(program, site, options).run(step.value, *taken);
  });
}

}  // namespace tgauge::loops
