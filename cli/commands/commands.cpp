#include "cli/commands/commands.h"

namespace tgauge::cli {

void define_commands(Parser& parser) {
  for (const auto add :
       {add_fuzz, add_check, add_reduce, add_bisect, add_gen, add_eval, add_show, add_export,
        add_tune, add_corpus, add_merge, add_report, add_verify, add_judge, add_list})
    add(parser);
}

}  // namespace tgauge::cli
