#pragma once

#include "check/comparison.h"

/// Judging by the rounding estimate what enclosures leave open.
namespace tgauge {

/// Is told now and then what long work is under way, and how much of it is done.
using ShowProgress = std::function<void(std::string_view work, double share_done)>;

/// For which outputs the estimate may accuse a compiler on its own, without a baseline.
enum class Estimating : uint8_t {
  Never,
  /// Those of a long program that enclosures leave open.
  WhereOpen,
  /// Those that enclosures leave open in any program. In a short one, only a pass can be trusted.
  EvenIfShort,
  /// All, and so also answers that the contract permits. This serves to follow an error.
  Everywhere,
};

struct EstimateRequest {
  Estimating scope = Estimating::Never;
  /// Another compiler's answer, or null.
  const Answer* baseline = nullptr;
  /// The outputs that rest on a compiler's word, beside those that the graph shows.
  std::span<const size_t> trusted_outputs;
  /// Make as many runs as an accusation needs. A search may do with fewer.
  bool is_thorough = true;
  /// Also find which layers cause the spread.
  bool explain = false;
  ShowProgress on_progress;
};

/// Whether a program is long enough for its roundings to add up. What enclosures leave open in a
/// shorter one hinges on a freedom of the contract.
bool is_long(const Graph& graph);

/// Whether enclosures are so narrow for all of an output that the verdict on it is theirs.
bool is_settled(const Expectation& output);

/// Takes the outcome of an answer that lies inside its enclosures, and makes it `divergent` if the
/// answer is beyond the estimate. Else it adds what the estimate decides. Throws `Undefined`.
Outcome estimated(Outcome outcome, const Graph& graph, const Contract& contract,
                  const Expectations& expected, const Answer& answer,
                  const EstimateRequest& request);

}  // namespace tgauge
