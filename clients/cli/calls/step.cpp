// step: advances a paused session, with its events or a line of progress, and writes its frames.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>
#include <utility>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/frames/trajectory.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cli/terminal/warnings.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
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

struct StepArguments {
  v1::StepRequest request;
  bool json = false;
  std::vector<std::string> files;
  std::uint64_t every = 0;  // Zero: not given.
};

using OnResponse = std::function<void(const v1::StepResponse&)>;

// Makes the response to one of several steps read as if they were one.
void CountIn(const v1::StepResponse& earlier, v1::StepResponse& response) {
  constexpr int kMaxListedBatches = 64;
  response.set_ticks_done(earlier.ticks_done() + response.ticks_done());
  const v1::StepReport own = std::exchange(*response.mutable_report(), earlier.report());
  v1::StepReport& all = *response.mutable_report();
  all.set_cut_short(all.cut_short() + own.cut_short());
  all.set_pinches(all.pinches() + own.pinches());
  all.set_worst_overlap(std::max(all.worst_overlap(), own.worst_overlap()));
  all.set_failed_batch_count(all.failed_batch_count() + own.failed_batch_count());
  for (const v1::FailedBatch& batch : own.failed_batches()) {
    if (all.failed_batches_size() < kMaxListedBatches) *all.add_failed_batches() = batch;
  }
  for (const v1::Shortfall& shortfall : own.shortfalls()) {
    const auto is_same = [&](const v1::Shortfall& known) { return known.kind() == shortfall.kind(); };
    if (std::none_of(all.shortfalls().begin(), all.shortfalls().end(), is_same))
      *all.add_shortfalls() = shortfall;
  }
}

// Writes a frame at the start, after each `every` ticks, and at the end.
v1::StepResponse StepWithFrames(const client::Connection& connection, const StepArguments& arguments,
                                const OnResponse& on_response, const std::stop_token& stop) {
  const std::string& session = arguments.request.session();
  Trajectory trajectory(connection, arguments.files);
  v1::StepRequest part = arguments.request;
  // A step that is refused must not cost an earlier run its files.
  part.set_ticks(0);
  v1::StepResponse last = connection.Step(part, {}, stop);
  trajectory.Write(trajectory.Read(session));
  while (last.stop() == v1::StepResponse::TICKS && last.ticks_done() < arguments.request.ticks()) {
    part.set_ticks(
        std::min(std::max<std::uint64_t>(arguments.every, 1), arguments.request.ticks() - last.ticks_done()));
    const v1::StepResponse earlier = last;
    connection.Step(
        part,
        [&](const v1::StepResponse& response) {
          CountIn(earlier, last = response);
          on_response(last);
        },
        stop);
    if (last.ticks_done() > earlier.ticks_done()) trajectory.Write(trajectory.Read(session));
  }
  return last;
}

void Step(const client::Connection& connection, const StepArguments& arguments) {
  const auto& [request, json, files, every] = arguments;
  Require(!files.empty() || every == 0, "an --output for --every");
  Require(files.empty() || request.request_id().empty(), "--request-id only without --output");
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
    const v1::StepResponse last =
        files.empty() ? connection.Step(request, on_response, interruption.token())
                      : StepWithFrames(connection, arguments, on_response, interruption.token());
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
        fmt::format("the step is complete, but {} passed the limit for one tick, or went to an earlier "
                    "attempt, and are missing: "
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
  carom step demo 600 --every 10 --output run.xyz --output run.pvd
  carom step demo 3600 --until-type enter --until-group pockets --json)"});
  auto& arguments = step.MakeState<StepArguments>();
  v1::StepRequest& request = arguments.request;
  AddSessionName(step, request);
  step.Field("TICKS", request, "ticks", "How many ticks; with an --until option, the most");
  AddEventOptions(step, request);
  step.Field("--request-id", request, "request_id",
             "A repeat with the same id does only what is left. Not with --output", "ID");
  step.Files("-o,--output", arguments.files, "Write the run to this file: .xyz or .extxyz, or .pvd for VTK");
  step.parameters.push_back({"--every", "TICKS", "From one of its frames to the next. Default: 1", 1,
                             [&arguments](const auto& texts) {
                               arguments.every =
                                   files::ParseCount(texts[0], std::numeric_limits<std::uint64_t>::max());
                               if (arguments.every == 0) throw files::BadValue("must be at least 1");
                             }});
  step.Flag("--json", arguments.json, "Print {epoch, tick, ticks_done, stop, stop_event, report} at the end");
  AddUntilOptions(step, request);
  step.run = [&](const client::Endpoint& server) { Step(client::Connection(server), arguments); };
}

}  // namespace carom::cli
