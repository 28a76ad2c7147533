// record: writes a session's live stream to a file.
#include <fmt/format.h>

#include <csignal>
#include <limits>

#include "clients/cli/streams/subcommands.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"
#include "clients/cpp/recording/recorder.h"
#include "clients/cpp/recording/recording.h"

namespace carom::cli {
namespace {

using Clock = std::chrono::steady_clock;
using client::FollowState;
using client::FollowStatus;

// How long Ctrl-C or the end of the recording may be kept waiting.
constexpr std::chrono::milliseconds kRecordPollInterval{20};
constexpr std::chrono::seconds kCatchUpTimeout{2};
// Credits, far more than a viewer's: a recorder should fall behind rather than have frames skipped.
constexpr std::uint32_t kWindow = 256;

struct RecordOptions {
  v1::FollowRequest request;
  std::string file;
  double seconds = std::numeric_limits<double>::infinity();
  std::uint64_t rounds = std::numeric_limits<std::uint64_t>::max();
  bool no_events = false;
  bool json = false;
};

client::FollowOptions FollowOptionsOf(const RecordOptions& options) {
  const v1::FollowRequest& request = options.request;
  client::FollowOptions follow{
      .max_rate = request.max_rate(), .max_events = request.max_events(), .window = kWindow};
  if (request.has_view()) follow.view = request.view();
  if (!options.no_events) follow.events = request.events();
  return follow;
}

std::string DescribeSize(std::uint64_t bytes) {
  const auto amount = static_cast<double>(bytes);
  return amount < 1e6 ? fmt::format("{:.1f} kB", amount / 1e3) : fmt::format("{:.1f} MB", amount / 1e6);
}

// Returns false if it was interrupted, or if the file failed.
bool AwaitFirstFrame(const recording::Recorder& recorder, const std::stop_token& stop) {
  const auto has_news = [](const FollowStatus& status) {
    return status.frames > 0 || !status.message.empty();
  };
  while (!recorder.follower().WaitUntil(has_news, kRecordPollInterval)) {
    if (stop.stop_requested()) return false;
  }
  const FollowStatus status = recorder.follower().status();
  if (status.frames == 0) throw client::Error(status.code, status.message);
  return !recorder.progress().failed;
}

void KeepRecording(const recording::Recorder& recorder, const RecordOptions& options,
                   const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  FollowState state = FollowState::kLive;
  while (!stop.stop_requested() &&
         std::chrono::duration<double>(Clock::now() - start).count() < options.seconds) {
    std::this_thread::sleep_for(kRecordPollInterval);
    const FollowStatus status = recorder.follower().status();
    const recording::Progress progress = recorder.progress();
    if (status.finished() || progress.failed || progress.totals.rounds >= options.rounds) return;
    if (std::exchange(state, status.state) == status.state) continue;
    Note(state == FollowState::kLive ? "carom: recording again" : "carom: reconnecting: " + status.message);
  }
}

// Whoever steps a session and then stops the recorder expects the last step in the file.
void CatchUp(const recording::Recorder& recorder, const client::Endpoint& server,
             const std::string& session) {
  const FollowStatus status = recorder.follower().status();
  if (status.state != FollowState::kLive || !status.info.paused() || recorder.progress().failed) return;
  try {
    const v1::SessionInfo now =
        client::Connection(server, {.deadline = kCatchUpTimeout}).GetSession(session).info();
    const auto is_there = [&](const FollowStatus& each) {
      return std::pair(each.info.epoch(), each.info.tick()) >= std::pair(now.epoch(), now.tick());
    };
    recorder.follower().WaitUntil(is_there, kCatchUpTimeout);
  } catch (const client::Error& error) {
    Note(std::string("carom: the last ticks may be missing: ") + error.what());
  }
}

void PrintSummary(const recording::Progress& progress, const FollowStatus& status,
                  const RecordOptions& options) {
  const recording::Totals& totals = progress.totals;
  const std::string& session = options.request.session();
  if (options.json) {
    PrintLine(fmt::format(R"({{"session":{},"seconds":{},"ticks":{},"frames":{},"cuts":{},"rounds":{},)"
                          R"("events":{},"events_dropped":{},"meshes":{},"reconnects":{},"bytes":{}}})",
                          ToJson(session), totals.seconds, totals.ticks, totals.frames, totals.cuts,
                          totals.rounds, totals.events, totals.events_dropped, totals.meshes,
                          status.reconnects, totals.bytes));
  } else {
    PrintLine(Printable(
        fmt::format("recorded {:.2f} s of {} to {}: {}, {}, {}{}", totals.seconds, session, options.file,
                    Count(totals.frames, "frame"), Count(totals.events, "event"),
                    totals.cuts > 0 ? Count(totals.cuts, "cut") + ", " : "", DescribeSize(totals.bytes))));
  }
  Flush();
  if (totals.events_dropped > 0)
    Note(fmt::format("carom: the stream left out {}", Count(totals.events_dropped, "event")));
  if (progress.lost_meshes > 0)
    Note(fmt::format("carom: the server no longer had {} of the meshes", progress.lost_meshes));
}

void Finish(recording::Recorder& recorder, const std::string& file, bool has_begun) {
  try {
    recorder.Finish();
  } catch (const std::exception& error) {
    if (!has_begun || !recording::IsCaromFile(file)) throw;
    throw std::runtime_error(fmt::format("{}. The first {:.2f} s are kept, and can be played", error.what(),
                                         recording::Recording(file).seconds()));
  }
}

void Record(const client::Endpoint& server, const RecordOptions& options) {
  // A limit on the size of files should be an error like a full disk, not a signal.
  std::signal(SIGXFSZ, SIG_IGN);
  const std::string& session = options.request.session();
  // Opening a pipe waits for its reader, and Ctrl-C must still end that wait.
  std::optional<recording::Recorder> recorder(std::in_place, client::Connection(server), session,
                                              options.file, FollowOptionsOf(options));
  const Interruption interruption;
  const std::stop_token stop = interruption.token();
  if (!AwaitFirstFrame(*recorder, stop)) {
    Finish(*recorder, options.file, /*has_begun=*/false);
    recorder.reset();
    Interruption::EndProgram();
  }
  if (!options.json) Note(fmt::format("recording {} to {}; Ctrl-C stops", session, options.file));
  KeepRecording(*recorder, options, stop);
  CatchUp(*recorder, server, session);

  const FollowStatus status = recorder->follower().status();
  Finish(*recorder, options.file, /*has_begun=*/true);
  PrintSummary(recorder->progress(), status, options);
  if (status.state == FollowState::kEnded) {
    Note("carom: the session has ended");
  } else if (status.state != FollowState::kLive && !stop.stop_requested()) {
    throw client::Error(status.code, status.message);
  }
}

}  // namespace

void AddRecordSubcommand(Subcommands& all) {
  Subcommand& record = all.emplace_back(Subcommand{
      "record", "Recordings", "Write what a viewer sees to a file",
      R"(It goes on through pauses, resets and restarts of the server, until Ctrl-C or the session's end.
If it is killed, the file can still be read, and lacks at most about the last second.
"carom-viewer FILE" plays the file, and "carom export FILE" turns it into CSV.

Examples:
  carom record hockey final.carec --rounds 1
  carom record demo demo.carec --seconds 10 --rate 20 --no-events)"});
  auto& options = record.MakeState<RecordOptions>();
  v1::FollowRequest& request = options.request;
  AddSessionName(record, request);
  record.Text("FILE", options.file, "The recording, such as match.carec");
  record.parameters.push_back(
      {"--seconds", "SECONDS", "Stop after this long in real time", 1, [&options](const auto& texts) {
         options.seconds = files::ParseNumber(texts[0]);
         if (options.seconds <= 0) throw files::BadValue("must be above 0");
       }});
  record.parameters.push_back(
      {"--rounds", "COUNT", "Stop once this many rounds have ended", 1, [&options](const auto& texts) {
         options.rounds = files::ParseCount(texts[0], std::numeric_limits<std::uint32_t>::max());
         if (options.rounds == 0) throw files::BadValue("must be above 0");
       }});
  record.Field("--rate", request, "max_rate", "Record at most this many frames a second. Default: one a tick",
               "HZ");
  record.Field("--view-group", request, "view.groups", "Record only the particles of these groups",
               "GROUP,...");
  record.Field("--view-min", request, "view.region.min", "Record only those that touch a box from here");
  record.Field("--view-max", request, "view.region.max", "The box's other corner");
  record.Flag("--no-events", options.no_events,
              "Leave events out. In a busy scene they are most of the file");
  record.Field("--type", request, "events.types",
               "Record only these events, of: impact, enter, exit, pinch, strike, rest, message, print, "
               "joined, dropped, returned, left, round_ended",
               "TYPE,...");
  record.Field("--group", request, "events.groups",
               "Record only the events of particles or colliders in these groups", "GROUP,...");
  record.Field("--min-impulse", request, "events.min_impulse",
               "Leave out the impacts of less than this impulse, in N s", "IMPULSE");
  record.Field("--max-events", request, "max_events", "The most events in one frame. Default: 10,000",
               "COUNT");
  record.Flag("--json", options.json, "Print the summary as JSON");
  record.run = [&](const client::Endpoint& server) {
    Require(!options.file.empty() && options.file != "-", "the name of a file to record to");
    Require(!options.no_events || (!request.has_events() && request.max_events() == 0),
            "--no-events or a filter for events, not both");
    Record(server, options);
  };
}

}  // namespace carom::cli
