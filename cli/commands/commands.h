#pragma once

#include "cli/flags.h"
#include "cli/loading.h"
#include "cli/parser.h"

namespace tgauge::cli {

void define_commands(Parser& parser);

void add_fuzz(Parser& parser);
void add_check(Parser& parser);
void add_reduce(Parser& parser);
void add_bisect(Parser& parser);
void add_gen(Parser& parser);
void add_eval(Parser& parser);
void add_show(Parser& parser);
void add_export(Parser& parser);
void add_tune(Parser& parser);
void add_corpus(Parser& parser);
void add_merge(Parser& parser);
void add_report(Parser& parser);
void add_verify(Parser& parser);
void add_judge(Parser& parser);
void add_list(Parser& parser);

}  // namespace tgauge::cli
