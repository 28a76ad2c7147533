#include "server/lobby/roster.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "carom/v1/streams.pb.h"
#include "server/core/validation/limits.h"
#include "server/persistence/encoding.h"
#include "server/runtime/log.h"
#include "server/runtime/random.h"

namespace carom::server {
namespace {

[[noreturn]] void RefuseKey() {
  Checker().Refuse("key", "you have left, or were away for too long; join again", Code::kFailedPrecondition);
}

void SendOn(Outbox& stream, const v1::Ticket& ticket) {
  v1::Frame frame;
  *frame.mutable_moved() = ticket;
  // A stream that is out of credits would end without the frame.
  stream.Grant(1);
  stream.Send({1, [message = Message(frame)](std::size_t) { return message; }});
  stream.Close({Code::kAborted, "you have been moved to another match"});
}

}  // namespace

bool Roster::WasGivenFor(const Place& place, const Applicant& applicant) {
  const RequestKey& request = applicant.request;
  return !request.id.empty() && place.request.id == request.id &&
         place.request.fingerprint == request.fingerprint && place.client == applicant.identity.client;
}

bool Roster::HasSeatFor(const Applicant& applicant) const {
  const std::lock_guard lock(mutex_);
  return HoldsSeat(applicant);
}

bool Roster::HoldsSeat(const Applicant& applicant) const {
  const std::string& subject = applicant.identity.subject;
  return std::ranges::any_of(places_, [&](const Place& place) {
    return WasGivenFor(place, applicant) || (place.seat && !subject.empty() && place.subject == subject);
  });
}

bool Roster::WantsPlayers() const {
  const std::lock_guard lock(mutex_);
  return HasOpenSeat(CountPlaces());
}

bool Roster::HasOpenSeat(const Headcount& count) const {
  if (match_.unlisted || match_.IsLocked(*game_)) return false;
  if (std::cmp_greater_equal(count.players, game_->seats().size())) return false;
  if (std::ranges::any_of(places_, &Place::is_departing)) return false;
  if (count.dropped_players > 0 && count.players - count.dropped_players + 1 < count.needed_players)
    return false;
  return !match_.round_over || count.players < count.needed_players;
}

std::optional<v1::Ticket> Roster::Rejoin(const Applicant& applicant, TimePoint now) {
  const std::lock_guard lock(mutex_);
  for (const Place& place : places_) {
    if (WasGivenFor(place, applicant)) return TicketOf(place);
  }
  const auto place = FindSubject(applicant.identity.subject);
  if (place == places_.end() || place->seat.has_value() == applicant.spectator) return std::nullopt;
  if (!applicant.seat.empty() && applicant.seat != place->member.seat()) return std::nullopt;
  if (place->stream) {
    place->stream->Close({Code::kAborted, "you have joined again from somewhere else"});
    Disconnect(*place, now);
  }
  // The grace runs on, or else asking again and again would hold a seat for ever.
  return Issue(*place, applicant);
}

v1::Ticket Roster::Join(const Applicant& applicant, TimePoint now) {
  const std::lock_guard lock(mutex_);
  return AddPlace(applicant, now);
}

v1::Ticket Roster::AddPlace(const Applicant& applicant, TimePoint now) {
  std::optional<int> seat;
  if (applicant.spectator) {
    RequireRoomToWatch();
    if (CountPlaces().spectators == kMaxSpectators) {
      throw StatusError(
          Code::kResourceExhausted,
          fmt::format("session {} has its limit of {} spectators with a ticket; follow it without one",
                      Quote(session_), kMaxSpectators));
    }
  } else {
    seat = ChooseSeat(applicant.seat);
    if (match_.IsLocked(*game_)) {
      throw StatusError(Code::kResourceExhausted,
                        "this round has started, so no seat is open until the next");
    }
  }
  if (const auto old = FindSubject(applicant.identity.subject); old != places_.end()) Vacate(old);

  Place& place = places_.emplace_back(
      Place{.seat = seat, .subject = applicant.identity.subject, .held_until = EndOfGrace(now)});
  place.member.set_id(next_id_++);
  if (seat) place.member.set_seat(game_->seats()[*seat].name());
  v1::Ticket ticket = Issue(place, applicant);
  AddEvent(v1::Event::JOINED, place);
  return ticket;
}

std::optional<v1::Ticket> Roster::Leave(const v1::LeaveRequest& request) {
  const std::lock_guard lock(mutex_);
  const auto place = request.has_member() ? FindMember(request.member())
                                          : std::ranges::find(places_, request.key(), &Place::key);
  if (place != places_.end()) {
    if (request.has_member() && place->stream)
      place->stream->Close({Code::kAborted, "an admin has removed you"});
    Vacate(place);
  } else if (request.has_member()) {
    Checker().Refuse("member", fmt::format("there is no member {}", request.member()), Code::kNotFound);
  }
  // A key whose place is gone has what it asks for, which makes a retry harmless.
  const auto moved = std::ranges::find(forwardings_, request.key(), &Forwarding::key);
  return moved == forwardings_.end() ? std::nullopt : std::optional(moved->ticket);
}

void Roster::Ready(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::find(places_, key, &Place::key);
  if (place == places_.end()) RefuseKey();
  if (!place->seat)
    Checker().Refuse("key", "only players have a say, not spectators", Code::kPermissionDenied);
  if (!match_.TakesReady(*game_, CountPlaces())) {
    throw StatusError(Code::kFailedPrecondition, "the match cannot be started or played again just now");
  }
  place->member.set_ready(true);
  if (!changes_) changes_.emplace();
}

Roster::Entrance Roster::Admit(const std::string& key, const OutboxPtr& stream, bool movable) {
  const std::lock_guard lock(mutex_);
  if (key.empty()) {
    if (!game_->lobby().has_max_spectators() || stream->identity().role == Role::kAdmin) return {};
    RequireRoomToWatch();
    onlookers_.push_back(stream);
    return {};
  }
  const auto place = std::ranges::find(places_, key, &Place::key);
  if (place == places_.end()) {
    const auto moved = std::ranges::find(forwardings_, key, &Forwarding::key);
    if (moved == forwardings_.end()) RefuseKey();
    SendOn(*stream, moved->ticket);
    return {};
  }
  if (place->seat && stream->identity().role == Role::kViewer) {
    Checker().Refuse("key", "is to a seat, which a viewer's token cannot hold", Code::kPermissionDenied);
  }
  const OutboxPtr old = std::exchange(place->stream, stream);
  if (old) old->Close({Code::kAborted, "your place has been taken over from somewhere else"});
  place->member.set_connected(true);
  // A token for this match alone would not let its player into another.
  place->is_movable = movable && stream->identity().Covers(session_.substr(0, session_.find(kMatchMark)));
  if (std::exchange(place->has_connected, true) && !old) AddEvent(v1::Event::RETURNED, *place);
  if (!changes_) changes_.emplace();
  if (!place->seat) {
    if (!std::exchange(place->is_welcomed, true)) JournalPlace(*place);
    return {};
  }
  place->inputs->set_stream(stream);
  if (place->is_welcomed) return {place->inputs, *place->seat};
  return {place->inputs, *place->seat, Newcomer{place->member.id(), *place->seat}};
}

void Roster::ConfirmWelcome(std::uint64_t member) {
  const std::lock_guard lock(mutex_);
  const auto place = FindMember(member);
  if (place != places_.end() && !std::exchange(place->is_welcomed, true)) JournalPlace(*place);
}

Roster::Outlook Roster::DescribeOutlook() const {
  const std::lock_guard lock(mutex_);
  return AssessOutlook();
}

Roster::Outlook Roster::AssessOutlook() const {
  const Headcount count = CountPlaces();
  Outlook outlook{.rank = {.players = count.players}};
  if (match_.unlisted) return outlook;
  const Place* mover = nullptr;
  for (const Place& place : places_) {
    if (!place.seat) continue;
    if (place.is_movable && place.stream && place.stream->is_open()) {
      mover = &place;
    } else {
      outlook.rank.is_anchored = true;
    }
  }
  outlook.has_movable = mover != nullptr;
  if (count.connected_players == 0 || count.connected_players >= count.needed_players) return outlook;
  outlook.wants_company = HasOpenSeat(count);
  // Nobody is taken away from a player whose seat is being held.
  if (mover != nullptr && count.connected_players == count.players) outlook.mover = ApplicantAt(*mover);
  return outlook;
}

Applicant Roster::ApplicantAt(const Place& place) {
  return {.identity = {.role = Role::kPlayer, .subject = place.subject, .client = place.client},
          .request = place.request,
          .name = place.member.name(),
          .member = place.member.id()};
}

std::optional<Roster::Departure> Roster::BeginMove() {
  const std::lock_guard lock(mutex_);
  std::optional<Applicant> mover = AssessOutlook().mover;
  if (!mover) return std::nullopt;
  Place& place = *FindMember(mover->member);
  place.is_departing = true;
  return Departure{*std::move(mover), place.key};
}

bool Roster::EndMove(const Departure& departure, const std::optional<v1::Ticket>& ticket, Journal* awaited,
                     TimePoint now) {
  const std::lock_guard lock(mutex_);
  const auto place = FindMember(departure.applicant.member);
  if (place == places_.end()) return false;
  place->is_departing = false;
  if (!changes_) changes_.emplace();
  if (!ticket || place->key != departure.key) return false;
  if (const OutboxPtr& stream = place->stream) {
    if (awaited != nullptr) awaited->HoldReplyUntilDurable(*stream);
    SendOn(*stream, *ticket);
  }
  forwardings_.push_back({place->key, *ticket, EndOfGrace(now)});
  Vacate(place);
  return true;
}

std::optional<v1::Ticket> Roster::TakeIn(const Applicant& applicant, TimePoint now) {
  const std::lock_guard lock(mutex_);
  if (!AssessOutlook().wants_company || HoldsSeat(applicant)) return std::nullopt;
  return AddPlace(applicant, now);
}

std::optional<Roster::Changes> Roster::Review(TimePoint now) {
  const std::lock_guard lock(mutex_);
  for (auto place = places_.begin(); place != places_.end();) {
    if (place->stream && !place->stream->is_open()) Disconnect(*place, now);
    place = !place->stream && place->held_until <= now ? Vacate(place) : place + 1;
  }
  const auto has_lapsed = [&](const Forwarding& forwarding) { return forwarding.until <= now; };
  if (std::erase_if(forwardings_, has_lapsed) > 0 && !changes_) changes_.emplace();
  if (!changes_) return std::nullopt;

  SettleAgreement();
  Changes changes = *std::exchange(changes_, std::nullopt);
  changes.count = CountPlaces();
  std::vector<const Place*> by_seat(game_->seats().size());
  for (const Place& place : places_) {
    if (place.seat) by_seat[*place.seat] = &place;
  }
  for (const Place* place : by_seat) {
    if (place == nullptr) continue;
    *changes.described.add_players() = place->member;
    changes.players.push_back({place->member.seat(), place->inputs});
  }
  return changes;
}

// Starts the match or asks for another round, if enough players have come or all have agreed.
void Roster::SettleAgreement() {
  const Headcount count = CountPlaces();
  const bool takes_ready = match_.TakesReady(*game_, count);
  // A player without whom the next round cannot run has a say, even while they are away.
  const bool lacks_a_vote =
      count.dropped_players > 0 && count.connected_players < count.needed_players && match_.round_over;
  const bool is_agreed = takes_ready && count.connected_players > 0 && !lacks_a_vote &&
                         std::ranges::all_of(places_, [](const Place& place) {
                           return !place.seat || !place.stream || place.member.ready();
                         });
  if (is_agreed || !takes_ready) ClearReadiness();
  changes_->plays_again = is_agreed && match_.round_over;
  const bool has_enough = count.connected_players >= std::max(count.needed_players, 1U);
  if (match_.started || !(has_enough || (is_agreed && !match_.round_over))) return;
  match_.started = true;
  if (!match_.round_over) ClearReadiness();
  JournalMatch();
}

void Roster::ClearReadiness() {
  for (Place& place : places_) {
    if (place.member.ready() && !changes_) changes_.emplace();
    place.member.clear_ready();
  }
}

std::optional<TimePoint> Roster::NextExpiry() const {
  const std::lock_guard lock(mutex_);
  std::optional<TimePoint> next;
  for (const Place& place : places_) {
    if (!place.stream) next = Earlier(next, place.held_until);
  }
  for (const Forwarding& forwarding : forwardings_) next = Earlier(next, forwarding.until);
  return next;
}

void Roster::OnReset() {
  const std::lock_guard lock(mutex_);
  for (const Place& place : places_) {
    if (place.inputs) place.inputs->OnReset();
  }
  ClearReadiness();
  // None of this is journalled, since a replay of the reset comes here too.
  match_.used_seats.reset();
  match_.has_ticked = match_.round_over = false;
}

void Roster::OnResumed() {
  const std::lock_guard lock(mutex_);
  match_.is_game = false;
}

MatchState Roster::SetRound(bool has_ticked, bool is_over) {
  const std::lock_guard lock(mutex_);
  match_.has_ticked = has_ticked;
  match_.round_over = is_over;
  return match_;
}

MatchState Roster::match() const {
  const std::lock_guard lock(mutex_);
  return match_;
}

Headcount Roster::count() const {
  const std::lock_guard lock(mutex_);
  return CountPlaces();
}

std::size_t Roster::PlacesOf(const std::string& client) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count(places_, client, &Place::client);
}

void Roster::List(google::protobuf::RepeatedPtrField<v1::Member>& members) const {
  const std::lock_guard lock(mutex_);
  for (const Place& place : places_) *members.Add() = place.member;
}

int Roster::ChooseSeat(const std::string& wanted) const {
  const auto is_free = [&](int seat) {
    return std::ranges::none_of(places_, [&](const Place& place) { return place.seat == seat; });
  };
  if (!wanted.empty()) {
    const std::optional<int> seat = game_->FindSeat(wanted);
    if (!seat) Checker().Refuse("seat", "there is no seat named " + Quote(wanted), Code::kNotFound);
    if (!is_free(*seat)) Checker().Refuse("seat", Quote(wanted) + " is taken", Code::kResourceExhausted);
    return *seat;
  }
  if (game_->seats().empty()) {
    throw StatusError(Code::kFailedPrecondition,
                      "session " + Quote(session_) + " has no seats, only spectators");
  }
  for (int seat = 0; seat < game_->seats().size(); ++seat) {
    if (is_free(seat)) return seat;
  }
  throw StatusError(Code::kResourceExhausted, "every seat of session " + Quote(session_) + " is taken");
}

void Roster::RequireRoomToWatch() {
  const v1::Admission& lobby = game_->lobby();
  if (!lobby.has_max_spectators()) return;
  std::erase_if(onlookers_, [](const OutboxPtr& stream) { return !stream->is_open(); });
  if (onlookers_.size() + CountPlaces().spectators < lobby.max_spectators()) return;
  throw StatusError(Code::kResourceExhausted, fmt::format("session {} has its limit of {} spectators",
                                                          Quote(session_), lobby.max_spectators()));
}

v1::Ticket Roster::Issue(Place& place, const Applicant& applicant) {
  place.member.set_name(applicant.identity.name.empty() ? applicant.name : applicant.identity.name);
  place.client = applicant.identity.client;
  place.request = applicant.request;
  place.key = RandomKey();
  if (place.seat) place.inputs = std::make_shared<InputQueue>(next_ticket_++);
  JournalPlace(place);
  if (!changes_) changes_.emplace();
  return TicketOf(place);
}

v1::Ticket Roster::TicketOf(const Place& place) const {
  v1::Ticket ticket;
  ticket.set_session(session_);
  *ticket.mutable_member() = place.member;
  ticket.set_key(place.key);
  ticket.set_grace(game_->grace().count());
  return ticket;
}

Roster::Places::iterator Roster::FindSubject(const std::string& subject) {
  return subject.empty() ? places_.end() : std::ranges::find(places_, subject, &Place::subject);
}

Roster::Places::iterator Roster::FindMember(std::uint64_t id) {
  return std::ranges::find(places_, id, [](const Place& place) { return place.member.id(); });
}

void Roster::Disconnect(Place& place, TimePoint now) {
  place.stream = nullptr;
  place.member.set_connected(false);
  place.member.clear_ready();
  place.held_until = EndOfGrace(now);
  AddEvent(v1::Event::DROPPED, place);
}

Roster::Places::iterator Roster::Vacate(Places::iterator place) {
  if (place->stream) place->stream->Close({Code::kAborted, "you have left"});
  place->member.set_connected(false);
  AddEvent(v1::Event::LEFT, *place);
  const auto has_played = [](const Place& some) { return some.seat && some.has_connected; };
  const bool has_used_seat = has_played(*place);
  const int seat = place->seat.value_or(0);
  const std::uint64_t member = place->member.id();
  const auto next = places_.erase(place);
  bool broke_up = false;
  if (has_used_seat) {
    const auto left = std::ranges::count_if(places_, has_played);
    // A session that is no match may be a lasting world, which its last visitor does not end.
    broke_up = std::cmp_less(left, match_.NeededPlayers(*game_)) || (left == 0 && is_match());
    if (broke_up || left == 0) match_.started = false;
    match_.used_seats.set(seat);
    JournalMatch();
  }
  changes_->broke_up |= broke_up;
  JournalVacancy(member, broke_up);
  return next;
}

void Roster::AddEvent(v1::Event::Type type, const Place& place) {
  if (!changes_) changes_.emplace();
  v1::Event& event = changes_->events.emplace_back();
  event.set_type(type);
  *event.mutable_member() = place.member;
  if (type != v1::Event::JOINED && type != v1::Event::LEFT) return;
  const v1::Member& member = place.member;
  Log(Level::kInfo, type == v1::Event::JOINED ? "member joined" : "member left",
      {{"session", session_}, {"member", member.id()}, {"name", member.name()}, {"seat", member.seat()}});
}

Headcount Roster::CountPlaces() const {
  Headcount count{.needed_players = match_.NeededPlayers(*game_),
                  .forwardings = static_cast<std::uint32_t>(forwardings_.size())};
  for (const Place& place : places_) {
    ++(place.seat ? count.players : count.spectators);
    if (place.seat && place.stream && !place.is_departing) ++count.connected_players;
    if (place.seat && !place.stream && place.has_connected) ++count.dropped_players;
  }
  return count;
}

TimePoint Roster::EndOfGrace(TimePoint now) const { return After(now, game_->grace()); }

void Roster::OpenJournal(JournalPtr journal, TimePoint now) {
  const std::lock_guard lock(mutex_);
  journal_ = std::move(journal);
  for (Place& place : places_) place.held_until = EndOfGrace(now);
  if (!std::exchange(is_match_inferred_, false) || game_->seats().empty()) return;
  match_.is_game = match_.is_game && !match_.has_ticked;
  JournalMatch();
}

void Roster::Store(stored::Head& head, const std::function<void(bool broke_up)>& append) const {
  const std::lock_guard lock(mutex_);
  for (const Place& place : places_) *head.add_places() = Describe(place);
  head.set_next_member(next_id_);
  *head.mutable_lobby() = match_.Store(*game_);
  append(changes_ && changes_->broke_up);
}

void Roster::Load(const stored::Head& head) {
  for (const stored::Place& place : head.places()) Load(place);
  const std::lock_guard lock(mutex_);
  next_id_ = std::max(next_id_, head.next_member());
  is_match_inferred_ = !head.has_lobby();
  if (head.has_lobby()) match_.Load(*game_, head.lobby());
}

void Roster::Load(const stored::LobbyState& stored) {
  const std::lock_guard lock(mutex_);
  is_match_inferred_ = false;
  match_.Load(*game_, stored);
}

void Roster::Load(const stored::Place& stored) {
  const std::lock_guard lock(mutex_);
  auto place = FindMember(stored.member().id());
  if (place == places_.end()) place = places_.emplace(place);
  const std::optional<int> seat =
      stored.member().seat().empty() ? std::nullopt : game_->FindSeat(stored.member().seat());
  // A place is journalled again when it first connects, and keeps the inputs that it has.
  std::shared_ptr<InputQueue> inputs = place->inputs;
  if (seat && (!inputs || inputs->ticket() != stored.ticket())) {
    inputs = std::make_shared<InputQueue>(stored.ticket());
    if (stored.has_last_ack()) inputs->ResumeAfter(stored.last_ack());
  }
  *place = {.member = stored.member(),
            .seat = seat,
            .subject = stored.subject(),
            .client = stored.client(),
            .request = Loaded(stored.request()),
            .key = stored.key(),
            .inputs = std::move(inputs),
            .has_connected = stored.has_connected(),
            .is_welcomed = stored.has_connected()};
  next_id_ = std::max(next_id_, stored.member().id() + 1);
  next_ticket_ = std::max(next_ticket_, stored.ticket() + 1);
}

void Roster::Load(const stored::Vacancy& vacancy) {
  const std::lock_guard lock(mutex_);
  if (const auto place = FindMember(vacancy.member()); place != places_.end()) places_.erase(place);
}

void Roster::Load(std::uint64_t ticket, const v1::InputAck& ack) {
  const std::lock_guard lock(mutex_);
  for (const Place& place : places_) {
    if (place.inputs && place.inputs->ticket() == ticket) place.inputs->ResumeAfter(ack);
  }
}

stored::Place Roster::Describe(const Place& place) {
  stored::Place stored;
  *stored.mutable_member() = place.member;
  stored.mutable_member()->clear_connected();
  stored.mutable_member()->clear_ready();
  stored.set_subject(place.subject);
  stored.set_client(place.client);
  *stored.mutable_request() = Stored(place.request);
  stored.set_key(place.key);
  // A player who is not yet welcomed must still be a newcomer after a crash.
  stored.set_has_connected(place.is_welcomed);
  if (!place.inputs) return stored;
  stored.set_ticket(place.inputs->ticket());
  if (std::optional<v1::InputAck> ack = place.inputs->LastAck()) stored.mutable_last_ack()->Swap(&*ack);
  return stored;
}

void Roster::JournalPlace(const Place& place) {
  if (!journal_) return;
  stored::Entry entry;
  *entry.mutable_place() = Describe(place);
  // The BatchRunner journals each input with its tick.
  entry.mutable_place()->clear_last_ack();
  journal_->Append(std::move(entry));
}

void Roster::JournalMatch() {
  if (!journal_) return;
  stored::Entry entry;
  *entry.mutable_lobby() = match_.Store(*game_);
  journal_->Append(std::move(entry));
}

void Roster::JournalVacancy(std::uint64_t member, bool broke_up) {
  if (!journal_) return;
  stored::Entry entry;
  entry.mutable_vacancy()->set_member(member);
  entry.mutable_vacancy()->set_broke_up(broke_up);
  journal_->Append(std::move(entry));
}

}  // namespace carom::server
