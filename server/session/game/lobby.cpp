// The host's part in finding players a match and a place.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/session/game/validate_game.h"
#include "server/session/host.h"
#include "server/session/limits.h"
#include "server/session/random.h"
#include "server/session/session.h"
#include "server/session/validate.h"

namespace carom::session {
namespace {

// About 40 bits: enough that a name is not met twice, and short enough to read out.
constexpr std::size_t kMatchLetters = 8;

Applicant ApplicantOf(const auto& request, const Outbox& caller) {
  Checker().Name("name", request.name());
  return {caller.identity(), KeyOf(request.request_id(), request), request.name()};
}

// The labels of a match. A player cannot replace those of the scene, by which it is found and trusted.
Entries WithLabels(Entries labels, const EntryMap& added) {
  for (const auto& [key, value] : added) {
    if (labels.try_emplace(key, value).first->second == value) continue;
    Checker().Refuse("labels", fmt::format("the scene sets {} to {}", Quote(key), Quote(labels[key])));
  }
  Checker().Entries("labels", labels.size(), kMaxLabels);
  return labels;
}

void Welcome(Session& session, const v1::Ticket& ticket, Outbox& caller) {
  session.Acknowledge(caller);
  caller.Reply(Message(ticket));
  session.Wake();
}

}  // namespace

void Host::Join(const v1::JoinRequest& request, const OutboxPtr& caller) {
  Applicant applicant = ApplicantOf(request, *caller);
  Checker().Name("seat", request.seat());
  if (request.spectator() && !request.seat().empty()) Checker().Refuse("seat", "a spectator takes none");
  applicant.seat = request.seat();
  applicant.spectator = request.spectator();

  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Session> session = FindLocked(request.session(), "session");
  session->RequireStore();
  std::optional<v1::Ticket> ticket = session->roster().Rejoin(applicant, Clock::now());
  if (!ticket) {
    const std::size_t mark = request.session().find(kMatchMark);
    RequireFreePlace(applicant.identity, mark == std::string::npos
                                             ? std::vector{session}
                                             : MatchesOf(request.session().substr(0, mark)));
    ticket = session->roster().Join(applicant, Clock::now());
  }
  Welcome(*session, *ticket, *caller);
}

void Host::JoinOrCreate(v1::JoinOrCreateRequest request, const OutboxPtr& caller) {
  const std::string game = request.session();
  ValidateSessionName(game);
  if (game.size() > kMaxGameNameBytes) {
    Checker().Refuse("session", fmt::format("a game's name has at most {} characters", kMaxGameNameBytes));
  }
  CheckLabels(request.labels());
  const Applicant applicant = ApplicantOf(request, *caller);
  RequireAllRecovered(game + kMatchMark);

  Scene scene;
  bool ephemeral = request.ephemeral();
  if (request.has_scene()) {
    v1::CreateSessionRequest creation;
    creation.mutable_scene()->Swap(request.mutable_scene());
    scene = MakeScene(std::move(creation), resources_);
  } else {
    const std::shared_ptr<Session> model = Find(game);
    model->NoteUse();
    scene = model->scene();
    ephemeral = !model->journal();
  }
  if (scene.game->seats().empty()) {
    throw Refusal(Code::kFailedPrecondition, "the scene of " + Quote(game) + " has no seats");
  }
  scene.labels = WithLabels(std::move(scene.labels), request.labels());
  {
    const std::lock_guard lock(mutex_);
    if (SeatInMatch(game, scene.labels, applicant, *caller)) return;
  }
  resources_.loaders.Post([this, game, scene, ephemeral, applicant, caller] {
    if (caller->is_open()) caller->Guard([&] { StartMatch(game, scene, ephemeral, applicant, *caller); });
  });
}

void Host::Leave(const v1::LeaveRequest& request, const OutboxPtr& caller) {
  if (!request.has_member() && request.key().empty()) Checker().Refuse("key", "is needed, or a member's id");
  const std::shared_ptr<Session> session = Find(request.session());
  session->RequireStore();
  session->roster().Leave(request);
  session->Acknowledge(*caller);
  caller->Reply(Message(v1::LeaveResponse()));
  session->Wake();
}

// Another player may start a match at any time, and then this one belongs in that.
void Host::StartMatch(const std::string& game, const Scene& scene, bool ephemeral, const Applicant& applicant,
                      Outbox& caller) {
  std::unique_lock lock(mutex_);
  if (SeatInMatch(game, scene.labels, applicant, caller)) return;
  lock.unlock();
  const Creation creation{.name = game + kMatchMark + RandomLetters(kMatchLetters),
                          .idle_timeout = scene.game->match_idle_timeout(),
                          .ephemeral = ephemeral,
                          .founder = applicant.identity.client};
  const std::shared_ptr<Session> session = Build(creation, Origin{scene});
  lock.lock();
  if (SeatInMatch(game, scene.labels, applicant, caller) || !caller.is_open()) return;
  std::ignore = FindCreated(creation.name, creation.key);
  Enter(session);
  Welcome(*session, session->roster().Join(applicant, Clock::now()), caller);
}

// Returns false if it takes a new match, and there is room for one.
bool Host::SeatInMatch(const std::string& game, const Entries& labels, const Applicant& applicant,
                       Outbox& caller) {
  RequireRunning();
  const Sessions matches = MatchesOf(game);
  Session* fullest = nullptr;
  std::uint32_t most_players = 0;
  for (const std::shared_ptr<Session>& match : matches) {
    if (match->scene().labels != labels) continue;
    match->RequireStore();
    if (const std::optional<v1::Ticket> ticket = match->roster().Rejoin(applicant, Clock::now())) {
      Welcome(*match, *ticket, caller);
      return true;
    }
    const std::uint32_t players = match->roster().count().players;
    if ((fullest == nullptr || players > most_players) && match->WantsPlayers()) {
      fullest = match.get();
      most_players = players;
    }
  }
  RequireFreePlace(applicant.identity, matches);
  if (fullest == nullptr) {
    RequireRoomForMatch(applicant.identity, matches);
    return false;
  }
  Welcome(*fullest, fullest->roster().Join(applicant, Clock::now()), caller);
  return true;
}

Host::Sessions Host::MatchesOf(const std::string& game) const {
  const std::string prefix = game + kMatchMark;
  Sessions matches;
  for (auto entry = sessions_.lower_bound(prefix);
       entry != sessions_.end() && entry->first.starts_with(prefix); ++entry) {
    if (!entry->second->is_closed()) matches.push_back(entry->second);
  }
  return matches;
}

void Host::RequireFreePlace(const Identity& identity, const Sessions& sessions) const {
  if (identity.role == Role::kAdmin) return;
  std::size_t held = 0;
  for (const std::shared_ptr<Session>& session : sessions)
    held += session->roster().PlacesOf(identity.client);
  if (held < resources_.quotas.places) return;
  throw Refusal(Code::kResourceExhausted,
                fmt::format("this client holds its limit of {} places here; leave one first", held));
}

// Otherwise a player could use up the server's sessions by starting match after match and leaving each.
void Host::RequireRoomForMatch(const Identity& identity, const Sessions& matches) const {
  RequireRoomForSession();
  if (identity.role == Role::kAdmin) return;
  const auto deserted = std::ranges::count_if(matches, [&](const std::shared_ptr<Session>& match) {
    return match->creation().founder == identity.client && match->roster().count().players == 0;
  });
  if (std::cmp_less(deserted, resources_.quotas.places)) return;
  throw Refusal(
      Code::kResourceExhausted,
      fmt::format("this client has started {} matches that are now empty; wait until they expire", deserted));
}

}  // namespace carom::session
