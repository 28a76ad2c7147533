// step: advances a paused session, with its events or a line of progress.
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "clients/cli/interruption.h"
#include "clients/cli/json.h"
#include "clients/cli/output.h"
#include "clients/cli/subcommands.h"

namespace carom::cli {
namespace {

using Clock = std::chrono::steady_clock;

// One line on a terminal, rewritten in place. Anywhere else it writes nothing.
class Progress {
 public:
  explicit Progress(std::uint64_t total) : total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Erase(); }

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

void Step(const client::Connection& connection, const v1::StepRequest& request) {
  const Interruption interruption;
  const bool events_on_terminal = isatty(STDOUT_FILENO) != 0;
  std::uint64_t done = 0;
  std::uint64_t dropped = 0;
  try {
    Progress progress(request.ticks());
    const auto on_response = [&](const v1::StepResponse& response) {
      if (events_on_terminal && !response.events().empty()) progress.Erase();
      Print(ToJsonLines(response.events()));
      Flush();
      dropped += response.events_dropped();
      progress.Show(done = response.ticks_done());
    };
    const std::uint64_t tick = connection.Step(request, on_response, interruption.token()).tick();
    progress.Erase();
    if (!request.has_events()) PrintLine(fmt::format("tick {}", tick));
  } catch (const client::Error&) {
    if (!interruption.token().stop_requested()) throw;
    Note(fmt::format("carom: cancelled after at least {} of {} ticks", done, request.ticks()));
    Interruption::EndProgram();
  }
  if (dropped > 0) {
    throw std::runtime_error(
        fmt::format("the step is complete, but {} passed the limit for one tick and are missing: "
                    "filter them with --group or --min-impulse",
                    Count(dropped, "event")));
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
  carom step demo 600 --group sparks --min-impulse 0.5)"});
  auto& request = step.Keep<v1::StepRequest>();
  AddSessionName(step, request);
  step.Field("TICKS", request, "ticks", "How many ticks");
  AddEventOptions(step, request);
  step.run = [&](const std::string& server) { Step(client::Connection(server), request); };
}

}  // namespace carom::cli
