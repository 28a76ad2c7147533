#include "clients/cli/parser/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <CLI/Version.hpp>
#include <cstdlib>

#include "clients/cli/terminal/output.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

constexpr std::size_t kHelpColumn = 30;

constexpr const char* kNotes = R"(Examples:
  carom create demo scene.yaml --paused
  carom spawn demo --count 1000 --position 0,5,0 --spread 2,2,2 --speed 3
  carom step demo 600 --events
  carom state demo --json

"carom SUBCOMMAND --help" says more. The exit status is 1 on failure and 2 on bad usage.)";

// Shows each parameter's value as it is typed, without CLI11's counts and types.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(kHelpColumn);
    // Current releases would wrap the help anew, and drop its indents.
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 6
    right_column_width(1000);
    enable_footer_formatting(false);
#endif
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const bool has_value = option->nonpositional() && option->get_items_expected_max() > 0;
    return has_value ? " " + option->get_type_name() : "";
  }

  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_required() ? option->get_name() : "[" + option->get_name() + "...]";
  }
};

// Lets a vector be pasted from a scene or from JSON output, as "[1, 2, 3]".
std::vector<std::string> WithoutBrackets(std::vector<std::string> values) {
  for (std::string& value : values) CLI::detail::trim(value, " []");
  return values;
}

void AddParameter(CLI::App& app, const Parameter& parameter) {
  if (parameter.value_count == 0) {
    app.add_flag_callback(
           parameter.name, [&parameter] { parameter.store({"true"}); }, parameter.help)
        ->group(parameter.section);
    return;
  }
  const auto store = [&parameter](const CLI::results_t& values) {
    try {
      parameter.store(parameter.value_count > 1 ? WithoutBrackets(values) : values);
    } catch (const files::BadValue& fault) {
      const std::string form = parameter.value_count > 1 ? " " + parameter.value_name : "";
      throw CLI::ValidationError(parameter.name + form, fault.what());
    }
    return true;
  };
  CLI::Option* option =
      app.add_option(parameter.name, store, parameter.help)->type_name(parameter.value_name);
  option->group(parameter.section);
  if (parameter.value_count != 1 && !parameter.keeps_commas) option->delimiter(',');
  if (parameter.repeatable) {
    option->type_size(parameter.value_count)->trigger_on_parse();
  } else if (parameter.value_count == Parameter::kAnyNumber) {
    option->take_all()->allow_extra_args(option->get_positional());
  } else {
    option->expected(parameter.value_count)->required(option->get_positional());
  }
}

void AddServerOptions(CLI::App& app, client::Endpoint& server) {
  const std::string section = "Connection";
  const std::string help =
      std::string("The server. Default: $CAROM_SERVER, or else ") + client::kDefaultAddress;
  app.add_option("--server", server.address, help)->type_name("HOST:PORT")->group(section);
  app.add_option("--token", server.token, "Default: $CAROM_TOKEN, which other users cannot see")
      ->type_name("TOKEN")
      ->group(section);
  app.add_flag("--tls", server.tls, "Use TLS, as $CAROM_TLS=1 does")->group(section);
  app.add_option("--tls-ca", server.ca_file, "Use TLS, and trust these authorities. Default: $CAROM_TLS_CA")
      ->type_name("FILE")
      ->group(section);
  app.add_flag("--insecure", server.insecure, "Send the token even without TLS, as $CAROM_INSECURE=1 does")
      ->group(section);
}

// CLI11 wants the arguments in reverse, and knows -0.5 for a number but would take -.5 for an option.
std::vector<std::string> ArgumentsForParser(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    std::string& argument = arguments.emplace_back(argv[i]);
    if (argument.starts_with("-.") && argument[2] >= '0' && argument[2] <= '9') argument.insert(1, "0");
  }
  return arguments;
}

[[noreturn]] void Refuse(const CLI::App& app, const std::string& problem) {
  const auto chosen = app.get_subcommands();
  const std::string name = chosen.empty() ? "" : chosen[0]->get_name() + " ";
  throw UsageError(problem + " (see \"carom " + name + "--help\")");
}

}  // namespace

Invocation ParseCommandLine(const Subcommands& subcommands, int argc, const char* const* argv) {
  // gRPC would print its own line about a failed handshake, ahead of the error that explains it.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  Invocation invocation{.server = client::EndpointFromEnvironment()};

  CLI::App app("Creates, drives and inspects sessions on a Carom server.", "carom");
  app.formatter(std::make_shared<HelpFormatter>());
  app.require_subcommand(0, 1)->footer(kNotes);
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", "carom " CAROM_VERSION, "Print the version");
  AddServerOptions(app, invocation.server);
  for (const Subcommand& subcommand : subcommands) {
    CLI::App& parser = *app.add_subcommand(subcommand.name, subcommand.summary);
    parser.group(subcommand.section)->footer(subcommand.notes);
    parser.callback([&] { invocation.subcommand = &subcommand; });
    for (const Parameter& parameter : subcommand.parameters) AddParameter(parser, parameter);
    AddServerOptions(parser, invocation.server);
  }

  try {
    app.parse(ArgumentsForParser(argc, argv));
  } catch (const CLI::CallForHelp&) {
    Print(app.help());
    return {};
  } catch (const CLI::CallForVersion& version) {
    PrintLine(version.what());
    return {};
  } catch (const CLI::ParseError& fault) {
    const std::vector<std::string> unknown = app.remaining();
    const bool bad_subcommand =
        app.get_subcommands().empty() && !unknown.empty() && !unknown[0].starts_with('-');
    Refuse(app, bad_subcommand ? "unknown subcommand " + files::Quote(unknown[0]) : fault.what());
  }
  if (invocation.subcommand == nullptr) Refuse(app, "give a subcommand");
  return invocation;
}

}  // namespace carom::cli
