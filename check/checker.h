#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backends/target.h"
#include "reference/reference.h"

namespace tgauge {

struct CheckerOptions {
  TargetOptions target;
  /// Another target to compare with where the enclosures are too wide, or empty.
  std::string baseline;
  /// Wins over a case's own contract.
  std::optional<Contract> contract;
};

struct CheckRequest {
  /// The case's enclosures under its contract, if the caller has them already.
  const Expectations* expected = nullptr;
  /// Find out which terms a passing answer needs.
  bool explain = false;
};

/// Checks cases against one target. One object serves one thread.
class Checker {
 public:
  explicit Checker(const CheckerOptions& options);
  explicit Checker(std::unique_ptr<Target> target, std::optional<Contract> contract = std::nullopt)
      : target_(std::move(target)), contract_(std::move(contract)) {}

  Target& target() { return *target_; }
  const Contract& contract_for(const Case& subject) const;

  /// A mismatch is confirmed in arbitrary precision.
  Outcome check(const Case& subject, CheckRequest request = {}) {
    return judge(subject, request, true);
  }

  /// Whether `candidate` fails in the way that `original` describes.
  bool fails_like(const Case& candidate, const Outcome& original);

 private:
  Outcome judge(const Case& subject, CheckRequest request, bool confirmed);
  /// `failure`, unless the target's control run fails as well.
  Outcome controlled(const Case& subject, const Expectations& expected, Outcome failure);

  std::unique_ptr<Target> target_;
  std::unique_ptr<Target> baseline_;
  std::optional<Contract> contract_;
};

}  // namespace tgauge
