#include "clients/viewer/model/scoreboard.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "clients/viewer/model/wire.h"

#include "clients/cpp/replica/presence.h"

namespace carom::viewer {
namespace {

constexpr std::array<std::uint32_t, 6> kPalette{0x4cc9f0, 0xff6b6b, 0xffd166, 0x06d6a0, 0xb892ff, 0xff9f43};

template <typename Entry>
const Entry* FindNamed(const google::protobuf::RepeatedPtrField<Entry>& entries, const std::string& name) {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.name() == name; });
  return found == entries.end() ? nullptr : &*found;
}

template <typename Message>
const Message& OrEmpty(const std::shared_ptr<const Message>& message) {
  return message == nullptr ? Message::default_instance() : *message;
}

const v1::Member* HolderOf(const std::string& seat, const v1::Roster& roster) {
  for (const v1::Member& player : roster.players()) {
    if (player.seat() == seat) return &player;
  }
  return nullptr;
}

std::string NameOf(const v1::Member& member) {
  if (!member.name().empty()) return member.name();
  return fmt::format("{} {}", member.seat().empty() ? "Spectator" : "Player", member.id());
}

const v1::SeatStanding& StandingOf(const std::string& seat, const client::FollowStatus& status) {
  const v1::SeatStanding* found = FindNamed(OrEmpty(status.standing).seats(), seat);
  return found == nullptr ? v1::SeatStanding::default_instance() : *found;
}

// The seat's player, or else its stand-in. Empty if it has neither.
std::string OccupantOf(const std::string& seat, const client::FollowStatus& status) {
  const v1::Member* holder = HolderOf(seat, OrEmpty(status.roster));
  return holder != nullptr ? NameOf(*holder) : StandingOf(seat, status).stand_in();
}

Color ColorOfCollider(const v1::Seat& seat, const v1::Setting& setting, const Color& otherwise) {
  if (seat.colliders().empty()) return otherwise;
  for (const v1::PlacedCollider& placed : setting.colliders()) {
    if (placed.collider().name() == seat.colliders(0).name())
      return FromWire(placed.collider().color(), otherwise);
  }
  return otherwise;
}

std::vector<Scoreboard::Card> CardsOf(const client::FollowStatus& status, const std::string& own_seat) {
  const v1::Setting& setting = OrEmpty(status.setting);
  const v1::Standing& standing = OrEmpty(status.standing);
  std::vector<Scoreboard::Card> cards;
  const auto next_color = [&] { return Rgb(kPalette[cards.size() % kPalette.size()]); };
  for (const v1::Seat& seat : setting.seats()) {
    const v1::Member* holder = HolderOf(seat.name(), OrEmpty(status.roster));
    const std::string occupant = OccupantOf(seat.name(), status);
    Scoreboard::Card card{.name = occupant.empty() ? "Free seat" : occupant,
                          .remark = seat.name(),
                          .color = ColorOfCollider(seat, setting, next_color()),
                          .absent = holder == nullptr ? occupant.empty() : !holder->connected()};
    // The word goes first, so that a long name of a seat cannot push it out of sight.
    if (seat.name() == own_seat) {
      card.remark.insert(0, "you · ");
    } else if (holder != nullptr && !holder->connected()) {
      card.remark.insert(0, "away · ");
    }
    if (const v1::Counter* counter = FindNamed(standing.counters(), seat.name())) {
      card.color = FromWire(counter->color(), card.color);
      card.score = counter->value();
    }
    cards.push_back(std::move(card));
  }
  for (const v1::Counter& counter : standing.counters()) {
    if (FindNamed(setting.seats(), counter.name()) != nullptr) continue;
    cards.push_back(
        {.name = counter.name(), .color = FromWire(counter.color(), next_color()), .score = counter.value()});
  }
  return cards;
}

void AnnounceEnd(const client::FollowStatus& status, const std::string& own_seat, Scoreboard& board) {
  const v1::Standing& standing = *status.standing;
  const std::string& winner = standing.winner();
  const std::string occupant = OccupantOf(winner, status);
  board.headline = (occupant.empty() ? winner : occupant) + " wins";
  if (winner == own_seat) board.headline = "You win";
  if (winner.empty()) board.headline = "The round is over";
  const auto& seats = OrEmpty(status.setting).seats();
  for (int i = 0; i < seats.size(); ++i) {
    if (seats[i].name() == winner) board.headline_color = board.cards[i].color;
  }
  const v1::SessionInfo& info = status.info;
  if (info.waiting()) {
    board.subline = "Waiting for players";
  } else if (standing.has_restart_at() && !info.paused()) {
    const auto ticks =
        static_cast<double>(standing.restart_at() - std::min(standing.restart_at(), info.tick()));
    board.subline =
        fmt::format("Next round in {:.0f}", std::ceil(ticks / (info.tick_rate() * info.time_scale())));
  }
}

void AnnounceClock(const client::FollowStatus& status, const std::string& own_seat, Scoreboard& board) {
  const v1::SessionInfo& info = status.info;
  if (info.paused()) {
    if (!own_seat.empty()) board.headline = "Paused";
  } else if (info.waiting()) {
    const auto& players = OrEmpty(status.roster).players();
    const auto here = std::count_if(players.begin(), players.end(), std::mem_fn(&v1::Member::connected));
    const int seats = OrEmpty(status.setting).seats_size();
    board.headline = "Waiting for players";
    board.subline = fmt::format("{} of {} here", here, seats);
    if (info.players_needed() > 0 && here + info.players_needed() < seats)
      board.subline += fmt::format(", {} more needed", info.players_needed());
  }
}

// Once people are playing, a seat that nobody has is of no interest. The seats' cards come first.
void DropFreeSeats(const client::FollowStatus& status, std::vector<Scoreboard::Card>& cards) {
  if (status.info.waiting() || OrEmpty(status.roster).players().empty()) return;
  const auto& seats = OrEmpty(status.setting).seats();
  for (int i = seats.size() - 1; i >= 0; --i) {
    if (OccupantOf(seats[i].name(), status).empty()) cards.erase(cards.begin() + i);
  }
}

}  // namespace

Scoreboard ScoreboardOf(const client::FollowStatus& status, const std::string& own_seat) {
  Scoreboard board;
  const auto& metadata = OrEmpty(status.metadata).entries();
  if (const auto title = metadata.find("title"); title != metadata.end()) board.title = title->second;
  // Nobody plays in a game's template, so it has no score.
  if (status.info.is_game() && own_seat.empty()) return board;

  const v1::Standing& standing = OrEmpty(status.standing);
  board.cards = CardsOf(status, own_seat);
  const std::string& own_status = StandingOf(own_seat, status).status();
  board.status = own_status.empty() ? standing.status() : own_status;
  for (const v1::Card::Row& row : standing.card().rows())
    board.table.emplace_back(row.cells().begin(), row.cells().end());
  // A stream that is not live, or is stalled, has a banner instead of a headline.
  if (status.state == client::FollowState::kLive && !status.info.stalled())
    standing.over() ? AnnounceEnd(status, own_seat, board) : AnnounceClock(status, own_seat, board);
  DropFreeSeats(status, board.cards);
  return board;
}

std::string DescribePresence(const v1::Event& event) {
  return client::DescribePresence(event, NameOf(event.member()));
}

}  // namespace carom::viewer
