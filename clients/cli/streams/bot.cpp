// bot: takes a seat, and plays air hockey.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <random>
#include <thread>

#include "clients/cli/streams/subcommands.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"
#include "clients/cpp/hockey_bot.h"
#include "clients/cpp/player.h"

namespace carom::cli {
namespace {

using namespace std::chrono_literals;
using client::FollowState;
using client::FollowStatus;

constexpr double kRate = 60;
// The bot decides twice as often as it sends, so that each move is fresh.
constexpr auto kPlayInterval = 8ms;
// The wait can be short: if Leave gets no answer, the server frees the seat when its grace period ends.
constexpr auto kCallDeadline = 10s;

struct BotOptions {
  v1::JoinRequest request;
  bool match = false;
  v1::JoinOrCreateRequest room;  // Only its labels.
  double skill = client::kDefaultSkill;
  std::uint64_t seed = std::random_device()();
  std::uint64_t rounds = std::numeric_limits<std::uint64_t>::max();
};

v1::Ticket JoinSeat(const client::Connection& connection, const BotOptions& options) {
  if (!options.match) return connection.Join(options.request);
  v1::JoinOrCreateRequest request = options.room;
  request.set_session(options.request.session());
  request.set_name(options.request.name());
  return connection.JoinOrCreate(request);
}

void LeaveSeat(const client::Connection& connection, const v1::Ticket& ticket) {
  try {
    connection.Leave(ticket);
  } catch (const client::Error& error) {
    Note(fmt::format("carom: could not give the seat up: {}", error.what()));
  }
}

void Say(std::string_view line) {
  PrintLine(Printable(line));
  Flush();
}

// Prints the score, the result and any trouble, each when it changes.
class MatchPrinter {
 public:
  void TakeSeat(const v1::Ticket& ticket) {
    seat_ = ticket.member().seat();
    playing_ = false;
    Say(fmt::format("playing {} in {}", seat_, ticket.session()));
  }

  void Update(const FollowStatus& status) {
    std::string trouble = status.info.waiting() ? "waiting for players" : "";
    if (status.info.stalled()) trouble = "waiting for the server, whose store cannot be written";
    if (status.state != FollowState::kLive)
      trouble = status.message.empty() ? "" : "trying again: " + status.message;
    if (trouble != trouble_ && !trouble.empty()) Note(trouble);
    trouble_ = trouble;
    if (!status.standing) return;

    std::string score;
    for (const v1::Counter& counter : status.standing->counters())
      score += fmt::format("{}{} {}", score.empty() ? "" : ", ", counter.name(), counter.value());
    if (score != score_) Say(score);
    score_ = score;

    // A round that was over when the bot came is not its own.
    if (!status.standing->over()) {
      playing_ = true;
    } else if (std::exchange(playing_, false)) {
      const std::string& winner = status.standing->winner();
      Say(winner.empty() ? "nobody wins"
                         : fmt::format("{} wins: the bot has {}", winner, winner == seat_ ? "won" : "lost"));
      ++rounds_;
    }
  }

  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }

 private:
  std::string seat_;
  std::string trouble_;
  std::string score_;
  bool playing_ = false;
  std::uint64_t rounds_ = 0;
};

// Returns the stream's last status. It changes `ticket` when the lobby moves the bot to another match.
FollowStatus Play(const client::Connection& connection, v1::Ticket& ticket, const BotOptions& options,
                  const std::stop_token& stop) {
  client::Player player(connection, ticket,
                        {.follow = {.max_rate = kRate}, .input_rate = kRate, .movable = options.match});
  MatchPrinter printer;
  printer.TakeSeat(ticket);
  std::shared_ptr<const v1::Setting> setting;
  std::optional<client::HockeyBot> bot;
  std::mt19937_64 seeds(options.seed);
  client::Snapshot snapshot;
  for (;; std::this_thread::sleep_for(kPlayInterval)) {
    FollowStatus status = player.follower().status();
    if (status.finished()) return status;
    if (status.moved != nullptr && status.moved->key() != ticket.key()) {
      ticket = *status.moved;
      printer.TakeSeat(ticket);
      setting = nullptr;
    }
    if (status.setting != setting) {
      setting = status.setting;
      bot.emplace(client::Rink(*setting, ticket.member().seat(), status.info.tick_rate()), options.skill,
                  seeds());
    }
    printer.Update(status);
    if (stop.stop_requested() || printer.rounds() >= options.rounds) return status;
    if (!bot || status.standing->over()) continue;
    player.SampleAhead(snapshot);
    player.Move(bot->Play(snapshot));
  }
}

void RunBot(const client::Endpoint& server, const BotOptions& options) {
  if (options.match && !options.request.seat().empty())
    throw UsageError("--match takes whichever seat is free, so leave --seat out");
  if (!options.match && !options.room.labels().empty()) throw UsageError("--label needs --match");
  const client::Connection connection(server, {.deadline = kCallDeadline});
  const Interruption interruption;
  v1::Ticket ticket = JoinSeat(connection, options);
  FollowStatus last;
  try {
    last = Play(connection, ticket, options, interruption.token());
  } catch (const std::exception&) {
    LeaveSeat(connection, ticket);
    throw;
  }
  // The seat is gone by then, or is another's.
  if (last.finished()) throw client::Error(last.code, last.message);
  LeaveSeat(connection, ticket);
}

}  // namespace

void AddBotSubcommand(Subcommands& all) {
  Subcommand& bot = all.emplace_back(Subcommand{
      "bot", "Games", "Take a seat, and play air hockey",
      R"(It prints the score as it changes and each round's result, and gives its seat up when it ends.
It plays on any table with a plane_lock, a round paddle for its seat and a sensor for each goal.

Examples:
  carom create hockey examples/hockey.yaml
  carom bot hockey --seat blue --skill 0.3
  carom bot hockey --match --rounds 1)"});
  auto& options = bot.MakeState<BotOptions>();
  options.request.set_name("bot");
  AddSessionName(bot, options.request);
  bot.Flag("--match", options.match, "Take NAME as a game, and join one of its matches or start one");
  bot.Field("--label", options.room, "labels", "With --match, meet only those who give the same labels",
            "KEY=VALUE");
  bot.Field("--name", options.request, "name", "What the others see. Default: bot", "TEXT");
  bot.Field("--seat", options.request, "seat", "Default: the first that is free", "SEAT");
  bot.parameters.push_back({"--skill", "SKILL",
                            fmt::format("From 0 to 1. Default: {}", client::kDefaultSkill), 1,
                            [&options](const auto& texts) {
                              options.skill = files::ParseNumber(texts[0]);
                              if (options.skill < 0 || options.skill > 1)
                                throw files::BadValue("must be from 0 to 1");
                            }});
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint64_t>::max();
  bot.parameters.push_back(
      {"--seed", "SEED", "Seeds its mistakes. Default: at random", 1,
       [&options](const auto& texts) { options.seed = files::ParseCount(texts[0], kMost); }});
  bot.parameters.push_back(
      {"--rounds", "COUNT", "Stop after this many. Default: at Ctrl-C", 1, [&options](const auto& texts) {
         options.rounds = files::ParseCount(texts[0], kMost);
         if (options.rounds == 0) throw files::BadValue("must be at least 1");
       }});
  bot.run = [&](const client::Endpoint& server) { RunBot(server, options); };
}

}  // namespace carom::cli
