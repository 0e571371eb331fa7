#pragma once

#include <map>
#include <mutex>

#include "corpus/leaderboard.h"
#include "ir/base/files.h"
#include "ir/case/contract.h"
#include "targets/worker/descriptor.h"

namespace tgauge::judge {

/// What a run of a contest begins with.
struct Opening {
  /// It replaces the stored one. Without either, one is drawn.
  std::optional<uint64_t> seed;
  Contract contract;
  /// The rules chose no version of the contract, so the contest keeps the one that it began under.
  bool keeps_contract_version = false;
  /// A stamp of the machine's software. Results from under another one are dropped.
  std::string system;
};

/// The results so far, one a line, so that an interrupted contest resumes. A result's key is made
/// of all that it depends on, so a changed entry or rule finds none. All jobs share one.
class Journal {
 public:
  Journal(fs::path file, const Opening& opening);

  uint64_t seed() const { return header_->seed; }
  const Contract& contract() const { return contract_; }

  std::optional<contest::Result> find(const std::string& key) const;
  /// Gives the result that stands, which is an earlier one if it says as much.
  contest::Result add(const std::string& key, const contest::Result& result);

 private:
  /// A line that holds for the results after it. The first release wrote only the seed.
  struct Header {
    uint64_t seed = 0;
    std::string contract;
    std::string system;

    bool operator==(const Header&) const = default;
  };

  /// Gives the length of the whole lines.
  int64_t read();
  void begin(Header header);
  void append(const std::string& line);

  fs::path file_;
  Descriptor descriptor_;
  std::optional<Header> header_;
  Contract contract_;
  mutable std::mutex mutex_;
  std::map<std::string, contest::Result> results_;
};

}  // namespace tgauge::judge
