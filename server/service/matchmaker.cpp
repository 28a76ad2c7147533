#include "server/service/matchmaker.h"

#include <fmt/format.h>

#include <optional>
#include <tuple>
#include <utility>

#include "server/runtime/random.h"

namespace carom::server {
namespace {

// About 40 bits: enough that a name is not met twice, and short enough to read out.
constexpr std::size_t kMatchLetters = 8;

std::size_t PlacesOf(const Identity& identity, const std::vector<SessionPtr>& sessions) {
  std::size_t places = 0;
  for (const SessionPtr& session : sessions) places += session->roster().PlacesOf(identity.client);
  return places;
}

// No player can resume a match. One that is paused before its first tick is only being set up.
bool IsHalted(const Session& match) {
  if (match.is_live()) return false;
  const v1::SessionInfo info = match.Info();
  return info.paused() && (info.tick() > 0 || !info.stop_reason().empty());
}

struct SurveyResult {
  Openings openings;
  Session* best = nullptr;  // Where the applicant has a place or should get one.
};

SurveyResult Survey(const std::vector<SessionPtr>& matches, const MatchRequest& request) {
  const Identity& identity = request.applicant.identity;
  SurveyResult found{{.places = PlacesOf(identity, matches)}};
  Openings& openings = found.openings;
  // Only a repeat of the request that started an unlisted match leads back to it.
  const Applicant repeater{.identity = {.client = identity.client}, .request = request.applicant.request};
  for (const SessionPtr& match : matches) {
    const std::uint32_t players = match->roster().count().players;
    if (players == 0 && match->creation().founder == identity.client) ++openings.deserted;
    if (match->scene().labels != request.scene.labels) continue;
    const bool is_unlisted = match->roster().match().unlisted;
    if (is_unlisted != request.unlisted) continue;
    if (match->roster().HasSeatFor(is_unlisted ? repeater : request.applicant))
      return {{.has_place = true}, match.get()};
    if (std::optional(players) > openings.players && match->roster().WantsPlayers() && !IsHalted(*match)) {
      openings.players = players;
      found.best = match.get();
    }
  }
  return found;
}

void ReplyWithTicket(Session& session, const v1::Ticket& ticket, Outbox& caller) {
  session.HoldReplyUntilDurable(caller);
  caller.Reply(Message(ticket));
  session.Wake();
}

}  // namespace

void Matchmaker::Join(const std::string& name, const Applicant& applicant, Outbox& caller) {
  const Lock lock = registry_.AcquireLock();
  const SessionPtr session = registry_.Find(lock, name);
  session->RequireStore();
  std::optional<v1::Ticket> ticket = session->roster().Rejoin(applicant, Now());
  if (!ticket) {
    const std::size_t mark = name.find(kMatchMark);
    const std::vector<SessionPtr> related =
        mark == std::string::npos ? std::vector{session} : MatchesOf(lock, name.substr(0, mark));
    RequireFreePlace(applicant.identity, PlacesOf(applicant.identity, related));
    ticket = session->roster().Join(applicant, Now());
  }
  ReplyWithTicket(*session, *ticket, caller);
}

void Matchmaker::Seat(MatchRequest request, const OutboxPtr& caller) {
  registry_.RequireAllRecovered(request.game + kMatchMark);
  if (SeatInExistingMatch(registry_.AcquireLock(), request, *caller)) return;
  executors_.loaders.Post([this, waiting = std::move(request), caller] {
    if (caller->is_open()) caller->Guard([&] { StartMatch(waiting, *caller); });
  });
}

Openings Matchmaker::FindOpenings(const MatchRequest& request) const {
  registry_.RequireAllRecovered(request.game + kMatchMark);
  const Lock lock = registry_.AcquireLock();
  registry_.RequireNotStopped();
  return Survey(MatchesOf(lock, request.game), request).openings;
}

// Another player may start a match whenever the registry is unlocked, and then this applicant belongs in
// that.
void Matchmaker::StartMatch(const MatchRequest& request, Outbox& caller) {
  if (SeatInExistingMatch(registry_.AcquireLock(), request, caller)) return;
  const Creation creation{.name = request.game + kMatchMark +
                                  RandomLetters(request.unlisted ? kUnlistedMatchLetters : kMatchLetters),
                          .idle_timeout = request.scene.game->match_idle_timeout(),
                          .ephemeral = request.ephemeral,
                          .unlisted = request.unlisted,
                          .founder = request.applicant.identity.client};
  const FencingTokenPtr fencing_token = factory_.ReserveName(creation.name);
  const SessionPtr session = factory_.Build(creation, SessionSource{request.scene});
  const Lock lock = registry_.AcquireLock();
  if (SeatInExistingMatch(lock, request, caller) || !caller.is_open()) return;
  std::ignore = registry_.FindCreated(lock, creation);
  registry_.AddNew(lock, session, fencing_token);
  ReplyWithTicket(*session, session->roster().Join(request.applicant, Now()), caller);
}

bool Matchmaker::SeatInExistingMatch(const Lock& lock, const MatchRequest& request, Outbox& caller) {
  registry_.RequireNotStopped();
  const auto [openings, match] = Survey(MatchesOf(lock, request.game), request);
  CheckQuotas(request.applicant.identity, openings);
  if (match == nullptr) {
    registry_.RequireRoom(lock);
    return false;
  }
  match->RequireStore();
  const std::optional<v1::Ticket> ticket = match->roster().Rejoin(request.applicant, Now());
  ReplyWithTicket(*match, ticket ? *ticket : match->roster().Join(request.applicant, Now()), caller);
  return true;
}

std::vector<SessionPtr> Matchmaker::MatchesOf(const Lock& lock, const std::string& game) const {
  std::vector<SessionPtr> matches = registry_.List(lock, game + kMatchMark);
  std::erase_if(matches, [](const SessionPtr& match) { return match->is_closed(); });
  return matches;
}

void Matchmaker::RequireFreePlace(const Identity& identity, std::size_t places) const {
  if (identity.role == Role::kAdmin || places < max_places_) return;
  throw StatusError(Code::kResourceExhausted,
                    fmt::format("this client holds its limit of {} places here; leave one first", places));
}

void Matchmaker::CheckQuotas(const Identity& identity, const Openings& openings) const {
  if (openings.has_place) return;
  RequireFreePlace(identity, openings.places);
  // Otherwise a player could use up the server's sessions by starting match after match and leaving each.
  if (identity.role == Role::kAdmin || openings.players || openings.deserted < max_places_) return;
  throw StatusError(
      Code::kResourceExhausted,
      fmt::format("this client has started {} matches that are now empty; wait until they expire",
                  openings.deserted));
}

}  // namespace carom::server
