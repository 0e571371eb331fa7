#pragma once

#include <string>

#include "reports/html/markup.h"
#include "reports/replay.h"

namespace tgauge {

/// A corpus run as JUnit XML, with only the elements and attributes of Jenkins's junit-10.xsd.
class JUnitReport {
 public:
  explicit JUnitReport(const TargetSetup& setup);

  void set_version(const std::string& version) { version_ = version; }
  void add(const Replay& replay);
  /// Something that went wrong outside any case.
  void add_error(const std::string& name, const std::string& message);

  std::string xml() const;

 private:
  void add_test(const std::string& name, double seconds, const html::Markup& result);

  std::string suite_;
  std::string version_;
  html::Markup tests_;
  int64_t count_ = 0;
  int64_t failures_ = 0;
  int64_t errors_ = 0;
  int64_t skipped_ = 0;
  double seconds_ = 0;
};

}  // namespace tgauge
