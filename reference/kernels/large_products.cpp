#include "reference/kernels/large_products.h"

#include <bit>
#include <cmath>

#include "reference/dense/products.h"
#include "reference/interpreter.h"
#include "reference/kernels/mapping.h"
#include "reference/kernels/totals.h"

namespace tgauge::reference {
namespace {

using Piece = Part<double>;

/// Products of such sizes, and their sums, stay far from the range of doubles.
constexpr double kLargest = 0x1p400;

/// Converting all 128 bits takes a library call.
double real_of(Wide x) {
  const auto narrow = static_cast<int64_t>(x);
  return narrow == x ? static_cast<double>(narrow) : static_cast<double>(x);
}

/// The part of a stored element, as `Enclosed::of` and `Enclosed::part` have it, without branches.
struct Leaf {
  Piece operator()(double x) const {
    const double flushed = std::abs(x) < least_kept ? 0 : x;
    const int grain = flushed != x ? Piece::kInexact : grain_of(x);
    return {{std::min(x, flushed), std::max(x, flushed)},
            std::abs(x),
            std::max(std::abs(x), 1.0),
            x == 0 ? Piece::kZero : grain};
  }

  double least_kept;
};

/// An operand, which is either still stored in its own dtype, or enclosed.
class Operand {
 public:
  Operand(Interpreter<double>& interpreter, ValueId id, bool has_fewer_bits)
      : setting_(interpreter.setting()), dtype_(interpreter.graph().type(id).dtype) {
    if (!has_fewer_bits) stored_ = interpreter.stored(id);
    if (!stored_) enclosed_ = interpreter.value(id);
    if (has_fewer_bits) enclosed_ = share(with_fewer_bits(*enclosed_, setting_.contract));
  }

  Counts counts() const { return stored_ ? Counts() : term_counts(*enclosed_, setting_); }

  /// `quantity(exact value, part)` for each element.
  template <class Quantity>
  Factor factor(Quantity quantity) const {
    if (stored_) {
      return {stored_, [quantity, leaf = leaf_](const Block& block) {
                vector_loop(block.count, [=, values = block.values](int64_t i) {
                  values[i] = quantity(values[i], leaf(values[i]));
                });
              }};
    }
    return {in_blocks(enclosed_->type.shape, {}, [&](const Block& block) {
      for (int64_t i = 0; i < block.count; ++i) block.values[i] = at(block.begin + i, quantity);
    })};
  }

  template <class Predicate>
  bool all(Predicate holds) const {
    if (stored_) return every(stored_, [=, leaf = leaf_](double x) { return holds(x, leaf(x)); });
    for (int64_t i = 0; i < enclosed_->size(); ++i) {
      if (!at(i, holds)) return false;
    }
    return true;
  }

  bool is_finite() const {
    return (stored_ || !enclosed_->has_specials()) && all([](double exact, const Piece& x) {
             return std::abs(exact) < kLargest && x.mass < kLargest && x.core.size() < kLargest;
           });
  }

 private:
  template <class Function>
  auto at(int64_t position, const Function& function) const {
    if (!is_float(dtype_)) {
      const Int& x = enclosed_->ints[position];
      return function(real_of(x.exact), Piece::leaf({real_of(x.lo), real_of(x.hi)}));
    }
    const Float<double>& x = enclosed_->floats[position];
    return function(x.exact, widened_ ? Piece::leaf(x.finite) : enclosed_->part(position));
  }

  const Setting& setting_;
  DType dtype_;
  bool widened_ = widens(setting_, dtype_);
  Leaf leaf_{is_float(dtype_) && setting_.contract.may_flush() ? float_format(dtype_).min_normal
                                                               : 0};
  Array stored_;
  std::shared_ptr<const Enclosed<double>> enclosed_;
};

constexpr auto kExact = [](double exact, const Piece&) { return exact; };
constexpr auto kMidpoint = [](double, const Piece& x) { return (x.core.lo / 2) + (x.core.hi / 2); };
constexpr auto kRadius = [](double exact, const Piece& x) {
  return std::max(x.core.hi - kMidpoint(exact, x), kMidpoint(exact, x) - x.core.lo);
};
constexpr auto kIsPoint = [](double exact, const Piece& x) {
  return x.core.lo == exact && x.core.hi == exact;
};

/// For each element of a product, the least grain among its terms. The sum of 2^(-16 * grain) over
/// the terms is within 2^16 of its largest, so one more product tells that.
class Grains {
 public:
  Grains(const Product& product, const Operand& left, const Operand& right) {
    // Products of long significands never fit a float, so only zeros would matter then.
    const auto is_short = [](double, const Piece& x) { return x.fits(FLT_MANT_DIG / 2); };
    const auto is_not_zero = [](double, const Piece& x) { return x.grain != Piece::kZero; };
    const auto is_plain = [&](const Operand& x) { return !x.all(is_short) && x.all(is_not_zero); };
    if (is_plain(left) && is_plain(right)) return;
    sums_ = product(weights(left), weights(right));
    values_ = sums_.data();
  }

  int at(int64_t position) const {
    const double sum = values_ != nullptr ? values_[position] : INFINITY;
    if (sum == 0) return Piece::kZero;
    if (sum >= 0x1p29) return Piece::kInexact;
    return least_ - static_cast<int>(std::floor(std::ilogb(sum) / double{kBitsApart}));
  }

 private:
  static constexpr int kBitsApart = 16;
  /// A coarser grain counts as this much above the least, which is on the safe side.
  static constexpr int kMostAbove = 30;

  Factor weights(const Operand& operand) {
    int least = Piece::kZero;
    operand.all([&](double, const Piece& x) {
      if (x.grain != Piece::kInexact) least = std::min(least, x.grain);
      return true;
    });
    least_ += least == Piece::kZero ? 0 : least;
    return operand.factor([least](double, const Piece& x) {
      if (x.grain == Piece::kZero) return 0.0;
      if (x.grain == Piece::kInexact) return 0x1p510;
      return power_of_two(-kBitsApart * std::min(x.grain - least, kMostAbove));
    });
  }

  int least_ = 0;
  Array sums_;
  const double* values_ = nullptr;
};

/// What the elements of a product are made from, before any rounding of the compiler's.
struct Sums {
  Sums(const Product& product, const Operand& left, const Operand& right) {
    const auto both = [&](auto quantity) {
      return product(left.factor(quantity), right.factor(quantity));
    };
    const bool left_is_point = left.all(kIsPoint);
    const bool right_is_point = right.all(kIsPoint);
    exact = both(kExact);
    masses = both([](double, const Piece& x) { return x.mass; });
    midpoints = left_is_point && right_is_point ? exact : both(kMidpoint);
    if (!left_is_point) {
      radii = product(left.factor(kRadius),
                      right.factor([](double, const Piece& x) { return x.core.size(); }));
    }
    if (right_is_point) return;
    const Array more =
        product(left.factor([](double own, const Piece& x) { return std::abs(kMidpoint(own, x)); }),
                right.factor(kRadius));
    radii = radii ? mapped(more.shape(), {radii, more}, [](double a, double b) { return a + b; })
                  : more;
  }

  Array exact;
  Array midpoints;
  /// False where all are zero.
  Array radii;
  Array masses;
};

std::optional<Enclosed<double>> integer_result(const Sums& sums, const TensorType& type) {
  const double most = std::min(static_cast<double>(highest(type.dtype)), 0x1p50);
  if (!every(sums.masses, [=](double mass) { return mass <= most; })) return std::nullopt;
  const double* radii = sums.radii ? sums.radii.data() : nullptr;
  return generated<double>(type, [&, exact = sums.exact.data(), midpoints = sums.midpoints.data(),
                                  masses = sums.masses.data()](int64_t i) {
    const double radius = radii != nullptr ? radii[i] : 0;
    const double least = std::max(midpoints[i] - radius, is_signed(type.dtype) ? -masses[i] : 0);
    return Int{static_cast<int64_t>(exact[i]), static_cast<int64_t>(std::ceil(least)),
               static_cast<int64_t>(std::floor(std::min(midpoints[i] + radius, masses[i])))};
  });
}

class FloatResults {
 public:
  FloatResults(const Product& product, const Operand& left, const Operand& right,
               const Setting& setting)
      : product_(product),
        setting_(setting),
        counts_(left.counts() * right.counts()),
        sums_(product, left, right),
        grains_(product, left, right) {
    const auto reach = [](double, const Piece& x) { return x.reach; };
    if (setting.reassociates()) reaches_ = product(left.factor(reach), right.factor(reach));
  }

  /// `bias`, if given, is one more term of each sum.
  Enclosed<double> settled(const TensorType& type, const Enclosed<double>* bias) const {
    Enclosed<double> result = room_for_totals<double>(type, setting_);
    const int64_t places = bias != nullptr ? element_count(type.shape, 2, type.rank()) : 1;
    in_ranges(type.size(), 1, [&](int64_t begin, int64_t end) {
      TotalSettler<double> settler(Fold::Sum, counts_, setting_, result);
      const Arrays arrays(*this);
      for (int64_t i = begin; i < end; ++i) {
        Total<double> total = total_at(arrays, i);
        if (bias != nullptr) {
          const Float<double>& term = bias->floats[i / places % bias->size()];
          total.exact += term.exact;
          total.part = total.part + Piece::leaf(term.finite);
          ++total.terms;
        }
        settler.store(i, total);
      }
    });
    if (setting_.reassociates()) {
      result.region.counts = TotalSettler<double>(Fold::Sum, counts_, setting_, result)
                                 .region_counts(static_cast<double>(product_.most_terms()));
    }
    return result;
  }

 private:
  struct Arrays {
    explicit Arrays(const FloatResults& own)
        : exact(own.sums_.exact.data()),
          midpoints(own.sums_.midpoints.data()),
          masses(own.sums_.masses.data()),
          radii(own.sums_.radii ? own.sums_.radii.data() : nullptr),
          reaches(own.reaches_ ? own.reaches_.data() : nullptr) {}

    const double* exact;
    const double* midpoints;
    const double* masses;
    const double* radii;
    const double* reaches;
  };

  Total<double> total_at(const Arrays& arrays, int64_t i) const {
    Total<double> total(Fold::Sum);
    total.terms = static_cast<double>(product_.terms_at(i));
    total.exact = arrays.exact[i];
    total.part = {Interval<double>::point(arrays.midpoints[i]), arrays.masses[i],
                  arrays.reaches != nullptr ? arrays.reaches[i] : 1, grains_.at(i)};
    if (arrays.radii == nullptr || arrays.radii[i] == 0) return total;
    // The radii are sums in doubles too.
    total.part.core =
        total.part.core.widened(arrays.radii[i] * (1 + ((total.terms + 4) * 0x1p-51)));
    return total;
  }

  const Product& product_;
  const Setting& setting_;
  Counts counts_;
  Sums sums_;
  Grains grains_;
  Array reaches_;
};

}  // namespace

std::optional<Enclosed<double>> large_product(Interpreter<double>& interpreter, const Node& node) {
  const std::optional<Op> op = node.op.def().primitive;
  if (op != Op::MatMul && op != Op::Conv && op != Op::ConvTranspose) return std::nullopt;
  const Setting& setting = interpreter.setting();
  const Call call = interpreter.graph().call(node);
  const TensorType& type = interpreter.graph().type(node.results.front());
  const bool is_real = is_float(type.dtype);
  const auto most_work =
      static_cast<double>(type.size()) * static_cast<double>(call.type(1).size());
  if (most_work <= setting.large_work ||
      (is_real && !setting.contract.allows(Term::ReductionOrder)))
    return std::nullopt;
  const Product product(call);
  if (static_cast<double>(type.size() * product.depth()) <= setting.large_work) return std::nullopt;

  const bool has_fewer_bits =
      type.dtype == DType::F32 && setting.contract.allows(Term::ReducedMultiply);
  const Operand left(interpreter, node.operands[0], has_fewer_bits);
  const Operand right(interpreter, node.operands[1], has_fewer_bits);
  const Enclosed<double>* bias = call.has(2) ? interpreter.value(node.operands[2]).get() : nullptr;
  if (!left.is_finite() || !right.is_finite() || (bias != nullptr && bias->has_specials()))
    return std::nullopt;

  if (!is_real) {
    std::optional<Enclosed<double>> sums = integer_result({product, left, right}, type);
    return sums && bias != nullptr ? with_bias(*sums, *bias, setting) : sums;
  }
  const FloatResults results(product, left, right, setting);
  if (bias == nullptr) return results.settled(type, nullptr);
  Enclosed<double> result = with_bias(results.settled(type, nullptr), *bias, setting);
  if (!setting.reassociates()) result.include(results.settled(type, bias));
  return result;
}

}  // namespace tgauge::reference
