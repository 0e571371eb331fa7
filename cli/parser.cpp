#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>

#include "cli/completion/completion.h"
#include "ir/base/error.h"
#include "ir/base/text.h"
#include "ir/case/case.h"
#include "targets/linked/registry.h"

namespace tgauge::cli {
namespace {

CLI::Option* described(CLI::Option* option, const Flag& flag) {
  return option->type_name(flag.value)->required(flag.required);
}

ArgumentOutline outline_of(const CLI::Option& option) {
  ArgumentOutline outline{.positional = option.get_positional() ? option.get_name(true) : "",
                          .value = option.get_type_name(),
                          .help = option.get_description(),
                          .takes_value = option.get_items_expected_max() > 0,
                          .repeats = option.get_items_expected_max() > 1};
  for (const std::string& name : option.get_snames()) outline.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) outline.flags.push_back("--" + name);
  return outline;
}

CommandOutline outline_of(const CLI::App& app) {
  CommandOutline outline{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options())
    outline.arguments.push_back(outline_of(*option));
  const auto is_shown = [](const CLI::App* command) { return !command->get_group().empty(); };
  for (const CLI::App* command : app.get_subcommands(is_shown))
    outline.commands.push_back(outline_of(*command));
  return outline;
}

}  // namespace

Parser Parser::command(const std::string& name, const std::string& summary,
                       const std::string& example) {
  CLI::App* command = app_.add_subcommand(name, summary);
  command->footer(example.empty() ? "" : "Example:\n  " + example);
  if (summary.empty()) command->group("");
  return Parser(*command, chosen_);
}

void Parser::on_run(std::function<Exit()> run) {
  app_.callback([&chosen = chosen_, run = std::move(run)] { chosen = run; });
}

void Parser::needs_command() { app_.require_subcommand(1); }

void Parser::add(const Flag& flag, std::string& value) {
  described(app_.add_option(flag.names, value, flag.help), flag);
}

void Parser::add(const Flag& flag, std::vector<std::string>& values) {
  described(app_.add_option(flag.names, values, flag.help), flag);
}

void Parser::add_each(const Flag& flag, std::vector<std::string>& values) {
  described(app_.add_option(flag.names, values, flag.help), flag)->allow_extra_args(false);
}

void Parser::add_list(const Flag& flag, std::vector<std::string>& values) {
  described(app_.add_option(flag.names, values, flag.help), flag)
      ->delimiter(',')
      ->allow_extra_args(false);
}

void Parser::add(const Flag& flag, std::optional<uint64_t>& value, uint64_t least, uint64_t most) {
  const auto read = [&value, least, most, name = flag.names](const std::string& text) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    require(error == std::errc() && end == text.data() + text.size() && number >= least &&
                number <= most,
            "{}: {} is not a whole number from {} to {}", name, in_quotes(text), least, most);
    value = number;
  };
  described(app_.add_option_function<std::string>(flag.names, read, flag.help), flag);
}

void Parser::add_share(const Flag& flag, double& value) {
  described(app_.add_option(flag.names, value, flag.help), flag)
      ->check(CLI::Range(0.0, 1.0).description(""));
}

void Parser::add_switch(const std::string& names, const std::string& help, bool& value) {
  app_.add_flag(names, value, help);
}

std::string program_name() {
  return linked_targets().empty() ? "tgauge" : program_invocation_short_name;
}

Exit parse_and_run(int argc, char** argv, const std::function<void(Parser&)>& define) {
  CLI::App app("Tensorgauge: a differential fuzzer and reducer for tensor compilers",
               program_name());
  app.set_version_flag("--version", "tgauge " + std::string(product_version()));
  app.get_formatter()->column_width(28);
  app.require_subcommand(0, 1);
  std::function<Exit()> chosen;
  Parser parser(app, chosen);
  define(parser);
  if (argc >= 2 && argv[1] == kCompleteCommand) {
    std::cout << completions(outline_of(app), std::vector<std::string>(argv + 2, argv + argc));
    return Exit::Clean;
  }
  app.footer(
      "Exit status: 0 nothing found, 1 a finding, 2 bad usage or input, 3 a failure of the tool,\n"
      "4 too little could be judged. `tgauge COMMAND --help` describes a command.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::Clean : Exit::BadInput;
  }
  if (chosen) return chosen();
  std::cerr << app.help();
  return Exit::BadInput;
}

}  // namespace tgauge::cli
