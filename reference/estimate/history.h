#pragma once

namespace tgauge::reference {

/// What has happened on the way to a value.
struct History {
  /// A decision, such as a comparison or a quantisation step, came out otherwise than in the exact
  /// run. The value's error is then no multiple of the noise.
  bool has_jumped = false;
  /// There is some decision on floats, or a choice of forms.
  bool may_jump = false;
  /// The exact run met a NaN, or a value near overflow that is no mask. Another legal order or
  /// formula may then give a NaN or an infinity, where no noise would.
  bool is_wild = false;

  History& operator|=(const History& other) {
    return *this = {has_jumped || other.has_jumped, may_jump || other.may_jump,
                    is_wild || other.is_wild};
  }
};

}  // namespace tgauge::reference
