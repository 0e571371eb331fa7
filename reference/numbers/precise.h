#pragma once

#include <compare>
#include <memory>
#include <string>

#include "reference/numbers/fast.h"

namespace tgauge::reference {

/// An immutable number of the precision that the enclosing `Precise::Scope` sets. It has the
/// functions that fast.h gives doubles, so that the interpreter is written once for both.
class Precise {
 public:
  class Scope {
   public:
    explicit Scope(int bits);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    int outer_bits_;
  };

  struct Number;

  Precise() : Precise(0.0) {}
  Precise(double value);
  explicit Precise(std::shared_ptr<const Number> number) : number_(std::move(number)) {}

  const Number& number() const { return *number_; }
  /// In decimal, with the digits that the precision carries.
  std::string text() const;

 private:
  std::shared_ptr<const Number> number_;
};

Precise operator-(const Precise& x);
Precise operator+(const Precise& a, const Precise& b);
Precise operator-(const Precise& a, const Precise& b);
Precise operator*(const Precise& a, const Precise& b);
Precise operator/(const Precise& a, const Precise& b);
bool operator==(const Precise& a, const Precise& b);
std::partial_ordering operator<=>(const Precise& a, const Precise& b);

bool is_finite(const Precise& x);
bool is_nan(const Precise& x);
Precise magnitude(const Precise& x);
Precise floor_of(const Precise& x);
Precise round_even(const Precise& x);
Precise remainder_of(const Precise& a, const Precise& b);
double to_double(const Precise& x, Toward direction);
Wide to_integer(const Precise& x);
double roundoff(const Precise& of);

Precise add(const Precise& a, const Precise& b, Toward direction);
Precise multiply(const Precise& a, const Precise& b, Toward direction);
Precise divide(const Precise& a, const Precise& b, Toward direction);
Precise round_to(const Precise& x, const FloatFormat& format, Toward direction);
int grain_of(const Precise& x);

template <>
Bracket<Precise> bracket_integer(Wide value);

Precise apply(Function function, const Precise& x);
Bracket<Precise> bracket(Function function, const Precise& x);
Precise power(const Precise& base, const Precise& exponent);
Bracket<Precise> bracket_power(const Precise& base, const Precise& exponent);

}  // namespace tgauge::reference
