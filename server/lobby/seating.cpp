#include "server/lobby/seating.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "server/core/commands/plan_act.h"

namespace carom::server {
namespace {

// "intent.strike.particle: the ball is moving" gives "the ball is moving".
std::string_view WithoutFieldPath(std::string_view message) {
  const std::size_t end = message.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.[]");
  const bool has_path = end != std::string_view::npos && message.substr(end).starts_with(": ");
  return has_path ? message.substr(end + 2) : message;
}

}  // namespace

bool Seating::Review(TimePoint now, Broadcaster& broadcaster) {
  std::optional<Roster::Changes> changes = roster_->Review(now);
  if (!changes) return false;
  count_ = changes->count;
  players_ = std::move(changes->players);
  if (changes->broke_up) MarkBrokenUp();
  plays_again_ |= changes->plays_again;
  for (v1::Event& event : changes->events) broadcaster.Announce(std::move(event));
  broadcaster.SetRoster(changes->described);
  // Until somebody joins, a copy of a session keeps the players of the original.
  if (described_ || !players_.empty()) described_ = std::move(changes->described);
  has_told_players_ = false;
  return true;
}

void Seating::Describe(v1::SessionInfo& info) {
  const Game& game = simulation_.game();
  const MatchState match =
      roster_->SetRound(simulation_.world().tick() > 0, simulation_.catalog().round.over);
  info.set_seats_taken(count_.players);
  info.set_spectator_count(count_.spectators);
  info.set_waiting(lacks_players());
  info.set_players_needed(lacks_players() ? count_.needed_players - count_.connected_players : 0);
  info.set_is_game(match.is_game);
  info.set_unlisted(match.unlisted);
  info.set_locked(match.IsLocked(game));
  info.set_takes_ready(match.TakesReady(game, count_));
}

bool Seating::ConsumeRestart() {
  return std::exchange(plays_again_, false) || (!lacks_players() && std::exchange(broken_up_, false));
}

Commands Seating::Welcome(const Roster::Newcomer& newcomer) const {
  const Round& round = simulation_.catalog().round;
  Commands commands;
  if (broken_up_ || round.over) {
    commands.Add()->mutable_reset();
    return commands;
  }
  const Game& game = simulation_.game();
  const std::string& seat = game.seats()[newcomer.seat].name();
  const bool was_given_up = roster_->match().used_seats[newcomer.seat];
  if (was_given_up && !round.display->seats[newcomer.seat].status().empty()) {
    v1::ChangeSeat& change = *commands.Add()->mutable_change_seat();
    change.set_seat(seat);
    change.set_status("");
  }
  // A session that is no match may have been restored, or set up by an admin, for these very players.
  const bool may_have_scored = was_given_up || (roster_->is_match() && simulation_.world().tick() > 0);
  const std::optional<int> counter = game.FindCounter(seat);
  if (!may_have_scored || !counter) return commands;
  const v1::Counter& start = game.parts().counters(*counter);
  if (round.counters[*counter] == start.value()) return commands;
  v1::ChangeCounter& change = *commands.Add()->mutable_change_counter();
  change.set_name(seat);
  change.set_set(start.value());
  return commands;
}

bool Seating::ConfirmWelcomes() {
  if (welcomed_.empty()) return false;
  for (const std::uint64_t member : std::exchange(welcomed_, {})) roster_->ConfirmWelcome(member);
  return true;
}

std::optional<v1::Command> Seating::TakePlayers() {
  const ScriptSlot& script = simulation_.catalog().script;
  if (!described_ || !(script.program || simulation_.game().has_held_intents()) ||
      std::exchange(has_told_players_, true))
    return std::nullopt;
  const auto& known = script.players().players();
  v1::Command command;
  v1::SetPlayers& players = *command.mutable_set_players();
  for (const v1::Member& member : described_->players()) {
    const auto is_member = [&](const v1::SetPlayers::Player& player) {
      return player.id() == member.id() && player.seat() == member.seat();
    };
    // A ticket makes no player until its stream has come.
    if (!member.connected() && std::none_of(known.begin(), known.end(), is_member)) continue;
    v1::SetPlayers::Player& player = *players.add_players();
    player.set_seat(member.seat());
    player.set_name(member.name());
    player.set_away(!member.connected());
    player.set_id(member.id());
  }
  if (players.SerializeAsString() == script.players().SerializeAsString()) return std::nullopt;
  return command;
}

void Seating::SetWaiting(bool is_waiting) {
  if (!std::exchange(is_waiting_, is_waiting) && !is_waiting) return;
  for (const Roster::Player& player : players_) AddDue(player, player.inputs->SetWaiting(is_waiting));
  while (has_inputs()) RefuseInput(due_.front().input.refusal->error, due_.front().input.refusal->reason);
}

bool Seating::AllowRest() {
  return std::ranges::all_of(players_,
                             [](const Roster::Player& player) { return player.inputs->AllowRest(); });
}

void Seating::CollectInputs() {
  const physics::World& world = simulation_.world();
  for (const Roster::Player& player : players_) {
    std::optional<RateForecast> rates;
    const auto ticks_to_wait = [&](const v1::Intent& intent) {
      if (IsLasting(intent)) return 0.0;
      if (!rates) rates.emplace(player.seat, simulation_.game(), simulation_.catalog(), world);
      return rates->Take(intent);
    };
    AddDue(player, player.inputs->TakeDue(world.tick(), world.tick_rate(), std::ref(ticks_to_wait)));
  }
}

void Seating::AddDue(const Roster::Player& player, std::vector<InputQueue::Due> inputs) {
  for (InputQueue::Due& input : inputs) {
    const bool is_lasting = IsLasting(input.intent);
    due_.push_back({&player, std::move(input), is_lasting});
  }
}

std::optional<v1::Command> Seating::NextCommand() {
  while (has_inputs() && due_.front().input.refusal != nullptr)
    RefuseInput(due_.front().input.refusal->error, due_.front().input.refusal->reason);
  if (!has_inputs()) return std::nullopt;
  auto& [player, input, is_lasting] = due_.front();
  v1::Command command;
  command.mutable_act()->set_seat(player->seat);
  command.mutable_act()->mutable_intent()->Swap(&input.intent);
  return command;
}

void Seating::Acknowledge(v1::CommandResult result, JournalBuffer& journal_buffer, stored::Batch* record) {
  (due_.front().input.ticks_late > 0 ? metrics_.late_inputs : metrics_.timely_inputs).Increment();
  v1::InputAck ack;
  ack.mutable_result()->Swap(&result);
  // The next move makes up for a lost one.
  const bool waits = journal_buffer.journal() != nullptr && !due_.front().is_lasting;
  SendAck(std::move(ack), waits ? &journal_buffer : nullptr, record);
}

void Seating::Refuse(const Status& status) { RefuseInput(status.message, WithoutFieldPath(status.message)); }

void Seating::RefuseInput(const std::string& error, std::string_view reason) {
  metrics_.refused_inputs.Increment();
  v1::InputAck ack;
  ack.set_error(error);
  ack.set_reason(std::string(reason));
  SendAck(std::move(ack));
}

void Seating::OnReset() {
  broken_up_ = plays_again_ = false;
  roster_->OnReset();
}

void Seating::SendAck(v1::InputAck ack, JournalBuffer* awaited, stored::Batch* record) {
  const auto& [player, input, is_lasting] = due_.front();
  ack.set_sequence(input.sequence);
  ack.set_tick(simulation_.world().tick());
  ack.set_ticks_late(input.ticks_late);
  if (record != nullptr) {
    record->set_ticket(player->inputs->ticket());
    *record->mutable_ack() = ack;
  }
  player->inputs->Acknowledge(std::move(ack), awaited != nullptr);
  if (awaited != nullptr)
    awaited->WhenDurable([inputs = player->inputs, sequence = input.sequence] { inputs->Release(sequence); });
  due_.pop_front();
}

}  // namespace carom::server
