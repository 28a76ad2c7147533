// Who holds which place in a session.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "carom/v1/lobby.pb.h"
#include "server/broadcast/inputs.h"
#include "server/core/commands/batch.h"
#include "server/core/commands/game.h"
#include "server/lobby/match_state.h"
#include "server/persistence/journal.h"

namespace carom::server {

struct Applicant {
  Identity identity;
  RequestKey request;
  std::string name;
  std::string seat;  // Empty: any.
  bool spectator = false;
  std::uint64_t member = 0;  // Of a player who is being moved: their id in the match that they come from.
};

// Safe on any thread, so that nobody waits for a tick to get a seat. Wake the session after a change.
class Roster {
 public:
  struct Player {
    std::string seat;
    std::shared_ptr<InputQueue> inputs;
  };
  // What has happened since the last review, and how things stand now.
  struct Changes {
    std::vector<v1::Event> events;  // With only a type and a member.
    bool broke_up = false;          // A player has left too few behind to play on.
    bool plays_again = false;       // Every connected player has asked for another round.
    Headcount count;
    v1::Roster described;
    std::vector<Player> players;  // In the order of their seats.
  };

  // A player who has not been shown the session yet. Seating::Welcome must come before their first frame.
  struct Newcomer {
    std::uint64_t member = 0;
    int seat = 0;
  };
  struct Entrance {
    std::shared_ptr<InputQueue> inputs;  // Null without a seat.
    int seat = 0;
    std::optional<Newcomer> newcomer;
  };
  // Players are moved only towards the higher rank, so that two never swap matches.
  struct Rank {
    auto operator<=>(const Rank&) const = default;

    bool is_anchored = false;  // Some player cannot be moved.
    std::uint32_t players = 0;
  };
  // What the match offers to others that wait for players.
  struct Outlook {
    bool has_movable = false;  // Even if the match does not wait now.
    bool wants_company = false;
    std::optional<Applicant> mover;  // The next player who may go elsewhere.
    Rank rank;
  };
  struct Departure {
    Applicant applicant;
    std::string key;
  };

  Roster(std::string session, std::shared_ptr<const Game> game, const MatchState& match = {})
      : session_(std::move(session)), game_(std::move(game)), match_(match) {}

  // For a retry, the same ticket again. For a subject that already has such a place, a ticket with a new key.
  [[nodiscard]] std::optional<v1::Ticket> Rejoin(const Applicant& applicant, TimePoint now);
  // Whether Rejoin would give a ticket to one who asks for any seat.
  [[nodiscard]] bool HasSeatFor(const Applicant& applicant) const;
  // A seat is free and open, a round is on or will begin, and a player would not have to wait for one who has
  // dropped.
  [[nodiscard]] bool WantsPlayers() const;
  // Join, Leave, Ready and Admit throw a StatusError. A subject gives up any other place here for the new
  // one.
  [[nodiscard]] v1::Ticket Join(const Applicant& applicant, TimePoint now);
  // If the key's player has been moved, returns the new ticket, which is still to be given up.
  std::optional<v1::Ticket> Leave(const v1::LeaveRequest& request);
  void Ready(const std::string& key);
  // Lets a stream in, with the key to a place or without any. The stream of a moved player is told so, and
  // ends.
  [[nodiscard]] Entrance Admit(const std::string& key, const OutboxPtr& stream, bool movable = false);
  // Call it once the journal has whatever made the session fit for the newcomer.
  void ConfirmWelcome(std::uint64_t member);

  [[nodiscard]] Outlook DescribeOutlook() const;
  // Sets Outlook::mover aside. Until EndMove the match counts that player out, and wants no company.
  [[nodiscard]] std::optional<Departure> BeginMove();
  // Sends the player on with the ticket, or lets them stay if there is none. The player hears of it only once
  // `awaited`, which may be null, is durable. Returns false if the ticket is of no use, since they have left.
  bool EndMove(const Departure& departure, const std::optional<v1::Ticket>& ticket, Journal* awaited,
               TimePoint now);
  // As Join, if the match wants company and the applicant has no seat in it.
  [[nodiscard]] std::optional<v1::Ticket> TakeIn(const Applicant& applicant, TimePoint now);

  // Notices the streams that have ended, and frees the places that have been held for too long.
  [[nodiscard]] std::optional<Changes> Review(TimePoint now);
  // When the next place will have been held for too long.
  [[nodiscard]] std::optional<TimePoint> NextExpiry() const;
  // Begins a new round, and calls OnReset on every seat's InputQueue.
  void OnReset();
  // A session that has run is no game's template.
  void OnResumed();
  // Takes the state of the round from the session, and returns the whole.
  MatchState SetRound(bool has_ticked, bool is_over);

  [[nodiscard]] MatchState match() const;
  [[nodiscard]] bool is_match() const { return session_.find(kMatchMark) != std::string::npos; }
  [[nodiscard]] Headcount count() const;
  [[nodiscard]] std::size_t PlacesOf(const std::string& client) const;
  void List(google::protobuf::RepeatedPtrField<v1::Member>& members) const;

  // From here on the roster journals its changes, and each place has its whole grace.
  void OpenJournal(JournalPtr journal, TimePoint now);
  // Fills in `head` and calls `append` under one lock. `broke_up` is set for a break-up not yet reviewed.
  void Store(stored::Head& head, const std::function<void(bool broke_up)>& append) const;
  void Load(const stored::Head& head);
  void Load(const stored::Place& stored);
  void Load(const stored::Vacancy& vacancy);
  void Load(const stored::LobbyState& stored);
  void Load(std::uint64_t ticket, const v1::InputAck& ack);

 private:
  struct Place {
    v1::Member member;
    std::optional<int> seat;
    std::string subject;
    std::string client;
    RequestKey request;
    std::string key;
    std::shared_ptr<InputQueue> inputs;
    OutboxPtr stream;  // Null while it is away.
    bool has_connected = false;
    bool is_welcomed = false;  // No longer a Newcomer.
    bool is_movable = false;   // As its latest stream has asked.
    bool is_departing = false;
    TimePoint held_until;
  };
  struct Forwarding {
    std::string key;
    v1::Ticket ticket;
    TimePoint until;
  };
  using Places = std::vector<Place>;

  // The private functions need the lock.
  [[nodiscard]] static bool WasGivenFor(const Place& place, const Applicant& applicant);
  [[nodiscard]] bool HoldsSeat(const Applicant& applicant) const;
  [[nodiscard]] bool HasOpenSeat(const Headcount& count) const;
  [[nodiscard]] Outlook AssessOutlook() const;
  [[nodiscard]] static Applicant ApplicantAt(const Place& place);
  v1::Ticket AddPlace(const Applicant& applicant, TimePoint now);
  void SettleAgreement();
  void ClearReadiness();
  [[nodiscard]] int ChooseSeat(const std::string& wanted) const;
  void RequireRoomToWatch();
  v1::Ticket Issue(Place& place, const Applicant& applicant);
  [[nodiscard]] v1::Ticket TicketOf(const Place& place) const;
  [[nodiscard]] Places::iterator FindSubject(const std::string& subject);
  [[nodiscard]] Places::iterator FindMember(std::uint64_t id);
  void Disconnect(Place& place, TimePoint now);
  Places::iterator Vacate(Places::iterator place);
  void AddEvent(v1::Event::Type type, const Place& place);
  [[nodiscard]] Headcount CountPlaces() const;
  [[nodiscard]] TimePoint EndOfGrace(TimePoint now) const;
  [[nodiscard]] static stored::Place Describe(const Place& place);
  void JournalPlace(const Place& place);
  void JournalMatch();
  void JournalVacancy(std::uint64_t member, bool broke_up);

  const std::string session_;
  const std::shared_ptr<const Game> game_;

  mutable std::mutex mutex_;
  MatchState match_;
  bool is_match_inferred_ = false;  // The store had no LobbyState.
  std::vector<Forwarding> forwardings_;
  Places places_;                     // In the order of their ids.
  std::vector<OutboxPtr> onlookers_;  // Streams without a ticket, where they count towards a limit.
  std::uint64_t next_id_ = 1;
  std::uint64_t next_ticket_ = 1;
  JournalPtr journal_;  // May be null.
  std::optional<Changes> changes_{std::in_place};
};

}  // namespace carom::server
