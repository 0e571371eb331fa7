#pragma once

#include "cli/flags.h"
#include "cli/loading.h"
#include "cli/parser.h"

namespace tgauge::cli {

void define_commands(Parser& parser);

void add_fuzz(Parser& parser);
void add_check(Parser& parser);
void add_reduce(Parser& parser);
void add_gen(Parser& parser);
void add_eval(Parser& parser);
void add_show(Parser& parser);
void add_export(Parser& parser);
void add_tune(Parser& parser);
void add_corpus(Parser& parser);
void add_merge(Parser& parser);
void add_list(Parser& parser);

/// What `check` and `corpus run` share.
struct CaseChecks {
  TargetFlags target;
  CaseFlags reading;
  double min_decided = kDefaultMinDecided;
  bool explain = false;
  bool stages = false;
  bool json = false;

  /// Reports on each case, and goes on past a bad one.
  Exit check_all(const std::vector<std::string>& paths) const;
};

}  // namespace tgauge::cli
