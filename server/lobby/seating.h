// What a session's players mean for its clock and its commands.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/broadcast/broadcaster.h"
#include "server/lobby/roster.h"
#include "server/persistence/journal_buffer.h"
#include "server/runtime/metrics.h"

namespace carom::server {

// For one thread at a time, between ticks.
class Seating {
 public:
  Seating(std::shared_ptr<Roster> roster, const Simulation& simulation, Metrics& metrics)
      : roster_(std::move(roster)), simulation_(simulation), metrics_(metrics), count_(roster_->count()) {}

  // Tells the broadcaster who has come and gone. Returns whether anyone has.
  [[nodiscard]] bool Review(TimePoint now, Broadcaster& broadcaster);
  [[nodiscard]] Roster& roster() const { return *roster_; }
  // As of the last review.
  [[nodiscard]] const Headcount& count() const { return count_; }
  [[nodiscard]] bool lacks_players() const { return count_.connected_players < count_.needed_players; }
  // Fills in what the lobby knows, and tells the roster how the round stands.
  void Describe(v1::SessionInfo& info);
  // True once, when the seats have filled again after a player broke the round up, or all want to play again.
  [[nodiscard]] bool ConsumeRestart();
  [[nodiscard]] bool is_broken_up() const { return broken_up_; }
  void MarkBrokenUp() { broken_up_ |= simulation_.world().tick() > 0; }

  // The commands, if any, that must be applied before the newcomer's first frame, so that it shows nobody
  // else's result. Call it just after a review.
  [[nodiscard]] Commands Welcome(const Roster::Newcomer& newcomer) const;
  // Call NoteWelcome once those have begun, and ConfirmWelcomes once they are in the journal. That returns
  // whether there were any.
  void NoteWelcome(const Roster::Newcomer& newcomer) { welcomed_.push_back(newcomer.member); }
  [[nodiscard]] bool ConfirmWelcomes();
  // The command, if one is due, that tells the simulation who is in the seats. Only a script and held intents
  // need that.
  [[nodiscard]] std::optional<v1::Command> TakePlayers();

  // While the session waits for players, this refuses the inputs that would be stale by the start.
  void SetWaiting(bool is_waiting);
  // As in InputQueue, for all players.
  [[nodiscard]] bool AllowRest();
  // Call it just before a tick. Then settle each NextCommand with Acknowledge or Refuse.
  void CollectInputs();
  [[nodiscard]] bool has_inputs() const { return !due_.empty(); }
  // Refuses the inputs that have come too early or too late, up to the first that has not.
  [[nodiscard]] std::optional<v1::Command> NextCommand();
  // Also fills in the ticket and the ack of `record`, unless that is null. The player hears of a spawn or a
  // strike only once the journal buffer has made it durable.
  void Acknowledge(v1::CommandResult result, JournalBuffer& journal_buffer, stored::Batch* record);
  void Refuse(const Status& status);

  void OnReset();

 private:
  struct Due {
    const Roster::Player* player;
    InputQueue::Due input;
    bool is_lasting = false;
  };

  void AddDue(const Roster::Player& player, std::vector<InputQueue::Due> inputs);
  void RefuseInput(const std::string& error, std::string_view reason);
  void SendAck(v1::InputAck ack, JournalBuffer* awaited = nullptr, stored::Batch* record = nullptr);

  std::shared_ptr<Roster> roster_;
  const Simulation& simulation_;
  Metrics& metrics_;
  Headcount count_;
  std::vector<Roster::Player> players_;
  std::optional<v1::Roster> described_;
  bool has_told_players_ = false;
  bool broken_up_ = false;
  bool plays_again_ = false;
  bool is_waiting_ = false;
  std::vector<std::uint64_t> welcomed_;
  std::deque<Due> due_;
};

}  // namespace carom::server
