// watch: follows the live stream as a viewer does, and measures it.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "clients/cli/streams/subcommands.h"
#include "clients/cli/terminal/describe.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cli/terminal/warnings.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"
#include "clients/cpp/follower.h"

namespace carom::cli {
namespace {

using Clock = std::chrono::steady_clock;
using client::FollowState;
using client::FollowStatus;

// How long a quiet stream may keep Ctrl-C or the end of the watch waiting.
constexpr std::chrono::milliseconds kWatchPollInterval{20};
constexpr std::chrono::minutes kFirstFrameTimeout{2};
constexpr std::chrono::seconds kLeaveTimeout{2};

struct WatchOptions {
  v1::FollowRequest request;
  double seconds = std::numeric_limits<double>::infinity();
  v1::JoinRequest join;
  bool score = false;
  bool json = false;
};

double Ratio(double amount, double per) { return per > 0 ? amount / per : 0; }

std::string ScoreOf(const FollowStatus& status) {
  return status.standing == nullptr ? "" : DescribeStanding(*status.standing);
}

// The stream's figures from one moment on.
class StreamStats {
 public:
  explicit StreamStats(const FollowStatus& status) : first_(status), last_(status) {}

  void Update(const FollowStatus& status) {
    // Ticks of different epochs cannot be compared.
    if (status.info.epoch() == last_.info.epoch() && status.info.tick() > last_.info.tick()) {
      ticks_ += status.info.tick() - last_.info.tick();
      lag_sum_ += status.lag.count();
      lag_max_ = std::max(lag_max_, status.lag.count());
      ++lag_samples_;
    }
    overloaded_ = overloaded_ || status.info.overloaded();
    last_ = status;
    seconds_ = std::chrono::duration<double>(Clock::now() - start_).count();
  }

  [[nodiscard]] double seconds() const { return seconds_; }

  [[nodiscard]] std::string Line() const {
    const v1::SessionInfo& info = last_.info;
    std::string remark = info.paused() ? "  paused" : (overloaded_ ? "  overloaded" : "");
    if (info.resting()) remark = "  at rest";
    if (info.waiting() && !info.paused()) remark = "  waiting for players";
    if (!info.stop_reason().empty()) remark = "  stopped";
    if (info.stalled()) remark = "  stalled: the store cannot be written";
    if (last_.state != FollowState::kLive) remark = fmt::format("  {}", NameOf(last_.state));
    if (info.ephemeral()) remark += "  ephemeral";
    if (info.has_diverged_at()) remark += fmt::format("  diverged at tick {}", info.diverged_at());
    if (const std::string score = ScoreOf(last_); !score.empty()) remark += "  " + Printable(score);
    return fmt::format("tick {:<8} {:6.1f} ticks/s  {}  {:.2f} kB/s  {:.3f} B/particle-tick  lag {:.1f} ms{}",
                       info.tick(), PerSecond(ticks_), Count(info.particle_count(), "particle"),
                       PerSecond(SteadyBytes()) / 1000, BytesPerParticleTick(), 1000 * MeanLag(), remark);
  }

  [[nodiscard]] std::string Summary() const {
    return fmt::format(
        "in {:.1f} s: {} ({:.1f}/s), {}, {:.2f} kB/s, {:.3f} B/particle-tick, {:.1f} kB of keyframes, "
        "lag {:.1f} ms on average and {:.1f} ms at most",
        seconds_, Count(ticks_, "tick"), PerSecond(ticks_), Count(Frames(), "frame"),
        PerSecond(SteadyBytes()) / 1000, BytesPerParticleTick(),
        static_cast<double>(last_.keyframe_bytes) / 1000, 1000 * MeanLag(), 1000 * lag_max_);
  }

  [[nodiscard]] std::string Json() const {
    std::string json;
    const auto add = [&](std::string_view key, const auto& value) {
      json += fmt::format("{}\"{}\":{}", json.empty() ? '{' : ',', key, value);
    };
    add("session", ToJson(last_.info.name()));
    add("seconds", seconds_);
    add("tick", last_.info.tick());
    add("particles", last_.info.particle_count());
    add("ticks", ticks_);
    add("ticks_per_second", PerSecond(ticks_));
    add("overloaded", overloaded_);
    add("frames", Frames());
    add("frames_per_second", PerSecond(Frames()));
    add("bytes", SteadyBytes());
    add("bytes_per_second", PerSecond(SteadyBytes()));
    add("bytes_per_particle_tick", BytesPerParticleTick());
    add("keyframes", last_.keyframes);
    add("keyframe_bytes", last_.keyframe_bytes);
    add("mean_lag_seconds", MeanLag());
    add("max_lag_seconds", lag_max_);
    add("events_dropped", last_.events_dropped);
    add("event_gaps", last_.event_gaps);
    add("reconnects", last_.reconnects);
    add("ephemeral", last_.info.ephemeral());
    add("stalled", last_.info.stalled());
    if (!last_.info.stop_reason().empty()) add("stop_reason", ToJson(last_.info.stop_reason()));
    add("failed_batches", last_.failed_batch_count);
    if (last_.info.has_diverged_at()) add("diverged_at", last_.info.diverged_at());
    add("standing", ToJson(last_.standing == nullptr ? v1::Standing() : *last_.standing));
    return json + "}";
  }

 private:
  [[nodiscard]] double PerSecond(std::uint64_t amount) const {
    return Ratio(static_cast<double>(amount), seconds_);
  }
  [[nodiscard]] double MeanLag() const { return Ratio(lag_sum_, lag_samples_); }
  [[nodiscard]] std::uint64_t Frames() const { return last_.frames - first_.frames; }

  // Keyframes are a cost of joining, and are reported apart.
  [[nodiscard]] std::uint64_t SteadyBytes() const {
    return (last_.bytes - last_.keyframe_bytes) - (first_.bytes - first_.keyframe_bytes);
  }

  [[nodiscard]] double BytesPerParticleTick() const {
    return Ratio(static_cast<double>(SteadyBytes()),
                 static_cast<double>(last_.particle_ticks - first_.particle_ticks));
  }

  FollowStatus first_;
  FollowStatus last_;
  Clock::time_point start_ = Clock::now();
  double seconds_ = 0;
  std::uint64_t ticks_ = 0;
  double lag_sum_ = 0;
  double lag_max_ = 0;
  double lag_samples_ = 0;
  bool overloaded_ = false;
};

FollowStatus AwaitFirstFrame(const client::Follower& follower) {
  follower.WaitUntil([](const FollowStatus& status) { return status.frames > 0 || !status.message.empty(); },
                     kFirstFrameTimeout);
  FollowStatus status = follower.status();
  if (status.frames > 0) return status;
  throw client::Error(status.code, status.message.empty() ? "the server sent no frame" : status.message);
}

// For the events that come without --events: the script's `print`, and who comes and goes.
void PrintInWords(const std::vector<v1::Event>& events) {
  for (const v1::Event& event : events) {
    const bool is_print = event.type() == v1::Event::PRINT;
    PrintLine(Printable(is_print ? "script: " + event.text() : DescribePresence(event)));
  }
}

// For --score: prints the score and each status line whenever it has changed.
class ScorePrinter {
 public:
  void Update(const FollowStatus& status) {
    if (status.standing == nullptr) return;
    PrintIfChanged("", ScoreOf(status));
    PrintIfChanged("status: ", status.standing->status());
    for (const v1::SeatStanding& seat : status.standing->seats())
      PrintIfChanged(fmt::format("status for {}: ", seat.name()), seat.status());
  }

 private:
  void PrintIfChanged(const std::string& label, const std::string& text) {
    if (std::exchange(printed_[label], text) != text && !text.empty()) PrintLine(Printable(label + text));
  }

  std::map<std::string, std::string> printed_;
};

// Tells of a stop and of failed batches, once each, on standard error.
class ProblemPrinter {
 public:
  void Update(const FollowStatus& status, const std::vector<v1::FailedBatch>& failed) {
    for (const v1::FailedBatch& batch : failed) WarnOfFailedBatch(batch);
    failures_named_ += failed.size();
    const std::string& reason = status.info.stop_reason();
    if (std::exchange(stop_reason_, reason) != reason && !reason.empty())
      Note(Printable("carom: the server has stopped the session: " + reason));
  }
  void Finish(const FollowStatus& status) const {
    WarnOfFurtherFailures(status.failed_batch_count - std::min(failures_named_, status.failed_batch_count));
  }

 private:
  std::string stop_reason_;
  std::uint64_t failures_named_ = 0;
};

client::FollowOptions FollowOptionsOf(const WatchOptions& options, const std::string& key) {
  const v1::FollowRequest& request = options.request;
  client::FollowOptions follow{
      .max_rate = request.max_rate(), .key = key, .quiet_at_rest = request.quiet_at_rest()};
  if (request.has_view()) follow.view = request.view();
  if (request.has_events()) follow.events = request.events();
  if (request.has_events() || (options.json && !options.score)) return follow;
  follow.events.emplace().add_types(v1::Event::PRINT);
  if (!options.score) return follow;
  for (const auto type : {v1::Event::JOINED, v1::Event::DROPPED, v1::Event::RETURNED, v1::Event::LEFT})
    follow.events->add_types(type);
  return follow;
}

void Watch(client::Follower& follower, const WatchOptions& options) {
  const v1::FollowRequest& request = options.request;
  FollowStatus status = AwaitFirstFrame(follower);
  ScorePrinter scores;
  ProblemPrinter problems;

  // Events keep standard output to themselves.
  const auto report = request.has_events() ? Note : PrintLine;
  const Interruption interruption;
  StreamStats whole(status);
  StreamStats this_second(status);
  for (double next_line = 1;
       whole.seconds() < options.seconds && !status.finished() && !interruption.token().stop_requested();) {
    follower.WaitUntil([&](const FollowStatus& now) { return now.frames != status.frames; },
                       kWatchPollInterval);
    status = follower.status();
    whole.Update(status);
    this_second.Update(status);
    if (request.has_events()) {
      Print(ToJsonLines(follower.TakeEvents()));
    } else {
      PrintInWords(follower.TakeEvents());
    }
    if (options.score) scores.Update(status);
    problems.Update(status, follower.TakeFailedBatches());
    if (whole.seconds() >= next_line) {
      if (!options.json && !options.score) report(this_second.Line());
      this_second = StreamStats(status);
      next_line = std::floor(whole.seconds()) + 1;
    }
    Flush();
  }
  // The last events may be of a frame that came after the last status.
  whole.Update(follower.status());
  if (options.json) {
    PrintLine(whole.Json());
  } else if (!options.score) {
    report(whole.Summary());
  }
  Flush();
  problems.Finish(status);
  if (status.events_dropped > 0)
    Note(fmt::format("carom: the stream left out {}", Count(status.events_dropped, "event")));
  if (status.event_gaps > 0 && (request.has_events() || options.score))
    Note(fmt::format("carom: events may be missing at {}", Count(status.event_gaps, "reconnection")));
  if (status.state != FollowState::kLive && !interruption.token().stop_requested())
    throw client::Error(status.code, status.message);
}

void JoinAndWatch(const client::Endpoint& server, const WatchOptions& options) {
  const client::Connection connection(server);
  v1::JoinRequest join = options.join;
  join.set_session(options.request.session());
  join.set_spectator(true);
  const v1::Ticket ticket = join.name().empty() ? v1::Ticket() : connection.Join(join);
  client::Follower follower(connection, join.session(), FollowOptionsOf(options, ticket.key()));
  Watch(follower, options);
  // After a failure the place is left to its grace period, since the server may be out of reach.
  if (!ticket.key().empty()) client::Connection(server, {.deadline = kLeaveTimeout}).Leave(ticket);
}

}  // namespace

void AddWatchSubcommand(Subcommands& all) {
  Subcommand& watch = all.emplace_back(
      Subcommand{"watch", "Sessions", "Follow the live stream, and print its rate, size and lag",
                 R"(It prints a line each second, and a summary at the end or on Ctrl-C.
With events on standard output, those lines go to standard error. Otherwise an admin also sees what
the session's script prints.

Examples:
  carom watch demo
  carom watch demo --seconds 10 --json
  carom watch demo --events --min-impulse 2
  carom watch demo --view-group sparks --view-min -1,0,-1 --view-max 1,2,1
  carom watch hockey --score --name Ann
  carom watch hockey --type joined,left,round_ended)"});
  auto& options = watch.MakeState<WatchOptions>();
  AddSessionName(watch, options.request);
  watch.parameters.push_back(
      {"--seconds", "SECONDS", "Stop after this long. Default: at Ctrl-C", 1, [&options](const auto& texts) {
         options.seconds = files::ParseNumber(texts[0]);
         if (options.seconds <= 0) throw files::BadValue("must be above 0");
       }});
  watch.Field("--rate", options.request, "max_rate",
              "Ask for at most this many frames a second. Default: one a tick", "HZ");
  watch.Field("--quiet-at-rest", options.request, "quiet_at_rest",
              "Let the session rest while nothing moves, as the viewers do");
  watch.Field("--view-group", options.request, "view.groups", "Receive only the particles of these groups",
              "GROUP,...");
  watch.Field("--view-min", options.request, "view.region.min",
              "Receive only those that touch a box from here");
  watch.Field("--view-max", options.request, "view.region.max", "The box's other corner");
  watch.Field("--name", options.join, "name", "Join as a spectator of this name", "NAME");
  watch.Flag("--score", options.score,
             "Print the score, the status and who comes and goes, in place of the figures");
  AddEventOptions(watch, options.request);
  for (Parameter& parameter : watch.parameters) {
    if (parameter.name == "--type") parameter.help += ", joined, dropped, returned, left, round_ended";
  }
  watch.Flag("--json", options.json, "Print only the summary, as JSON");
  watch.run = [&](const client::Endpoint& server) {
    Require(!options.score || !options.request.has_events(), "--score or --events, not both");
    JoinAndWatch(server, options);
  };
}

}  // namespace carom::cli
