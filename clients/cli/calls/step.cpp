// step: advances a paused session, with its events or a line of progress.
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cli/terminal/warnings.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

using Clock = std::chrono::steady_clock;

// One line on a terminal, rewritten in place. Anywhere else it writes nothing.
class ProgressLine {
 public:
  explicit ProgressLine(std::uint64_t total) : total_(total) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { Erase(); }

  void Show(std::uint64_t done) {
    const Clock::time_point now = Clock::now();
    if (!on_terminal_ || now < next_ || done == 0) return;
    next_ = now + kInterval;
    const double rate = static_cast<double>(done) / std::chrono::duration<double>(now - start_).count();
    fmt::print(stderr, "\r{} of {} ticks ({:.0f}%), {:.0f} ticks/s, {:.0f} s left\x1b[K", done, total_,
               100 * static_cast<double>(done) / static_cast<double>(total_), rate,
               static_cast<double>(total_ - done) / rate);
    shown_ = true;
  }

  void Erase() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
    shown_ = false;
  }

 private:
  // Also the wait before the first line, so that a short step shows none.
  static constexpr std::chrono::milliseconds kInterval{400};

  std::uint64_t total_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + kInterval;
};

std::string DescribeEvent(const v1::Event& event) {
  std::string text =
      fmt::format("{} at {:g} s", files::Lower(v1::Event::Type_Name(event.type())), event.time());
  if (event.particle() != 0) text += fmt::format(", particle {}", event.particle());
  if (event.other() != 0) text += fmt::format(" and particle {}", event.other());
  if (event.collider() != 0) text += fmt::format(" and collider {}", event.collider());
  if (!event.seat().empty()) text += ", by " + event.seat();
  if (!event.text().empty()) text += ": " + event.text();
  return Printable(text);
}

std::string DescribeEnd(const v1::StepRequest& request, const v1::StepResponse& last) {
  std::string tick = fmt::format("tick {}", last.tick());
  if (last.stop() == v1::StepResponse::EVENT) return tick + ": " + DescribeEvent(last.stop_event());
  if (last.stop() == v1::StepResponse::REST) return tick + ": at rest";
  if (request.has_until_event()) return tick + ": no such event yet";
  return request.until_rest() ? tick + ": not at rest yet" : tick;
}

// The events have been printed already, so this is not the whole message.
std::string EndAsJson(const v1::StepResponse& last) {
  return fmt::format(
      R"({{"epoch":{},"tick":{},"ticks_done":{},"stop":{}{},"report":{}}})", last.epoch(), last.tick(),
      last.ticks_done(), ToJson(files::Lower(v1::StepResponse::Stop_Name(last.stop()))),
      last.has_stop_event() ? R"(,"stop_event":)" + ToJson(last.stop_event()) : "", ToJson(last.report()));
}

void WarnOf(const v1::StepReport& report) {
  WarnOfShortfalls(report);
  WarnOfFurtherFailures(report.failed_batch_count() - report.failed_batches().size());
}

void Step(const client::Connection& connection, const v1::StepRequest& request, bool json) {
  const Interruption interruption;
  const bool events_on_terminal = isatty(STDOUT_FILENO) != 0;
  std::uint64_t done = 0;
  std::uint64_t dropped = 0;
  v1::StepReport report;
  try {
    ProgressLine progress(request.ticks());
    const auto on_response = [&](const v1::StepResponse& response) {
      if (events_on_terminal && !response.events().empty()) progress.Erase();
      Print(ToJsonLines(response.events()));
      Flush();
      dropped += response.events_dropped();
      for (int i = report.failed_batches_size(); i < response.report().failed_batches_size(); ++i) {
        progress.Erase();
        WarnOfFailedBatch(response.report().failed_batches(i));
      }
      report = response.report();
      progress.Show(done = response.ticks_done());
    };
    const v1::StepResponse last = connection.Step(request, on_response, interruption.token());
    progress.Erase();
    if (json || !request.has_events()) PrintLine(json ? EndAsJson(last) : DescribeEnd(request, last));
  } catch (const client::Error&) {
    WarnOf(report);
    if (!interruption.token().stop_requested()) throw;
    Note(fmt::format("carom: cancelled after at least {} of {} ticks", done, request.ticks()));
    Interruption::EndProgram();
  }
  Flush();
  WarnOf(report);
  if (dropped > 0) {
    throw std::runtime_error(
        fmt::format("the step is complete, but {} passed the limit for one tick and are missing: "
                    "filter them with --type, --group or --min-impulse",
                    Count(dropped, "event")));
  }
}

void AddUntilOptions(Subcommand& step, v1::StepRequest& request) {
  step.Field("--until-rest", request, "until_rest", "Once nothing moves, or will");
  step.parameters.push_back({"--until-event", "", "After the first tick with an event", 0,
                             [&request](const auto&) { request.mutable_until_event(); }});
  step.Field("--until-type", request, "until_event.types",
             "The same, for these of: impact, enter, exit, pinch, strike, rest, message, print", "TYPE,...");
  step.Field("--until-group", request, "until_event.groups", "The same, for an event in these groups",
             "GROUP,...");
  step.Field("--until-impulse", request, "until_event.min_impulse",
             "The same, but not for an impact of less than this", "IMPULSE");
  for (Parameter& parameter : step.parameters) {
    if (parameter.name.starts_with("--until")) parameter.section = "Stopping early";
  }
}

}  // namespace

void AddStepSubcommand(Subcommands& all) {
  Subcommand& step =
      all.emplace_back(Subcommand{"step", "Time", "Advance a paused session as fast as it can go",
                                  R"(Ctrl-C stops the session at its next tick.

Examples:
  carom step demo 600
  carom step demo 600 --events > impacts.jsonl
  carom step demo 600 --group sparks --min-impulse 0.5
  carom step demo 3600 --until-rest
  carom step demo 3600 --until-type enter --until-group pockets --json)"});
  auto& request = step.MakeState<v1::StepRequest>();
  AddSessionName(step, request);
  step.Field("TICKS", request, "ticks", "How many ticks; with an --until option, the most");
  AddEventOptions(step, request);
  bool& json = step.MakeState<bool>();
  step.Flag("--json", json, "Print {epoch, tick, ticks_done, stop, stop_event, report} at the end");
  AddUntilOptions(step, request);
  step.run = [&](const client::Endpoint& server) { Step(client::Connection(server), request, json); };
}

}  // namespace carom::cli
