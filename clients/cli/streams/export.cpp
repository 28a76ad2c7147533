// export: writes a recording as CSV.
#include "clients/cpp/recording/export/export.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "clients/cli/streams/subcommands.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/replacing_file.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

// Instants a second. Any closer ones would get the same time in the table.
constexpr double kMaxRate = 100'000;

struct ExportArguments {
  std::string file;
  std::string output = "-";
  recording::ExportOptions options;
  bool events = false;
  bool plain = false;
};

recording::ExportReport Export(const recording::Recording& recording, const ExportArguments& arguments,
                               const std::function<void(std::string_view)>& write) {
  return (arguments.events ? recording::ExportEvents : recording::ExportParticles)(recording,
                                                                                   arguments.options, write);
}

// Names must not command the terminal.
void PrintForTerminal(std::string_view rows) {
  while (!rows.empty()) {
    const std::string_view line = rows.substr(0, rows.find('\n'));
    PrintLine(Printable(line));
    rows.remove_prefix(std::min(line.size() + 1, rows.size()));
  }
}

recording::ExportReport ExportToFile(const recording::Recording& recording, ExportArguments arguments) {
  std::error_code ignored;
  Require(!std::filesystem::equivalent(arguments.file, arguments.output, ignored),
          "an --output that is not the recording itself");
  // A limit on the size of files should be an error like a full disk, not a signal.
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<files::ReplacingFile> file(std::in_place, arguments.output);
  const Interruption interruption;
  arguments.options.stop = interruption.token();
  recording::ExportReport report =
      Export(recording, arguments, [&](std::string_view rows) { file->Write(rows); });
  if (interruption.token().stop_requested()) {
    file.reset();
    Interruption::EndProgram();
  }
  file->Commit();
  PrintLine(Printable(fmt::format("exported {} to {}", Count(report.rows, "row"), arguments.output)));
  return report;
}

void RunExport(ExportArguments arguments) {
  recording::ExportOptions& options = arguments.options;
  Require(options.from <= options.to, "a --from that is not after --to");
  Require(!arguments.output.empty(), "the name of a file for --output");
  Require(!arguments.events || (options.rate == 0 && options.groups.empty()),
          "--rate and --group only for particles, not with --events");
  const recording::Recording recording(arguments.file);
  if (recording.PositionAt(options.from) > static_cast<double>(recording.length()))
    throw std::runtime_error(fmt::format("--from: the recording ends at {:g} s", recording.seconds()));
  if (!recording.finished()) {
    Note(fmt::format("carom: {} is cut off, or still being written; it has {:.2f} s", arguments.file,
                     recording.seconds()));
  }

  const bool to_terminal = arguments.output == "-" && isatty(STDOUT_FILENO) != 0;
  if (arguments.plain || to_terminal) options.style = recording::CsvStyle::kPlain;
  const recording::ExportReport report =
      arguments.output == "-" ? Export(recording, arguments, to_terminal ? PrintForTerminal : Print)
                              : ExportToFile(recording, arguments);
  Flush();
  for (const std::string& group : report.unknown_groups)
    Note("carom: there is no group " + files::Quote(group));
  if (report.events_dropped > 0)
    Note(fmt::format("carom: the stream left out {} here", Count(report.events_dropped, "event")));
  if (report.event_gaps > 0) Note("carom: events may be missing where the recorder reconnected");
}

Parameter TimeParameter(std::string name, std::string help, double& seconds) {
  return {std::move(name), "SECONDS", std::move(help), 1, [&seconds](const auto& texts) {
            seconds = files::ParseNumber(texts[0]);
            if (seconds < 0) throw files::BadValue("must not be negative");
          }};
}

}  // namespace

void AddExportSubcommand(Subcommands& all) {
  Subcommand& command = all.emplace_back(Subcommand{
      "export", "Recordings", "Write a recording's particles or events as CSV",
      R"(It needs no server. A name that a spreadsheet might take for a formula, a number or a date gets an
apostrophe before it, unless you give --plain.

Examples:
  carom export final.carec --rate 10 --group puck --output puck.csv
  carom export final.carec --events --from 30 --to 60 --plain)"});
  auto& arguments = command.MakeState<ExportArguments>();
  recording::ExportOptions& options = arguments.options;
  command.Text("FILE", arguments.file, "The recording");
  command.Text("-o,--output", arguments.output, "Write to this file. Default: standard output", "FILE");
  command.parameters.push_back(TimeParameter("--from", "Start this far into the recording", options.from));
  command.parameters.push_back(TimeParameter("--to", "Stop this far into it", options.to));
  command.parameters.push_back(
      {"--rate", "HZ", "Instants in a simulated second. Default: each recorded frame", 1,
       [&options](const auto& texts) {
         options.rate = files::ParseNumber(texts[0]);
         if (options.rate <= 0 || options.rate > kMaxRate)
           throw files::BadValue(fmt::format("must be above 0, and at most {}", kMaxRate));
       }});
  command.parameters.push_back(
      {"--group", "GROUP,...", "Only the particles of these groups", Parameter::kAnyNumber,
       [&options](const auto& texts) { options.groups.insert(texts.begin(), texts.end()); }});
  command.Flag("--events", arguments.events, "Write the table of events, in place of the particles");
  command.Flag("--plain", arguments.plain,
               "For programs: names exactly as they are, no byte-order mark, and LF");
  command.run = [&](const client::Endpoint&) { RunExport(arguments); };
}

}  // namespace carom::cli
