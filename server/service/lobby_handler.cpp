#include "server/service/lobby_handler.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"
#include "server/core/validation/validate_game.h"

namespace carom::server {
namespace {

Applicant ApplicantOf(const auto& request, const Outbox& caller) {
  // The limit is in bytes, which tell a player nothing.
  if (request.name().size() > kMaxNameBytes)
    Checker().Refuse("name", "that name is too long; choose a shorter one");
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

}  // namespace

void LobbyHandler::Join(const v1::JoinRequest& request, const OutboxPtr& caller) {
  Applicant applicant = ApplicantOf(request, *caller);
  Checker().Name("seat", request.seat());
  if (request.spectator() && !request.seat().empty()) Checker().Refuse("seat", "a spectator takes none");
  applicant.seat = request.seat();
  applicant.spectator = request.spectator();
  matchmaker_.Join(request.session(), applicant, *caller);
}

void LobbyHandler::JoinOrCreate(v1::JoinOrCreateRequest request, const OutboxPtr& caller) {
  matchmaker_.Seat(ToMatchRequest(std::move(request), *caller), caller);
}

MatchRequest LobbyHandler::ToMatchRequest(v1::JoinOrCreateRequest request, const Outbox& caller) {
  const std::string& game = request.session();
  ValidateSessionName(game);
  if (game.size() > kMaxGameNameBytes) {
    Checker().Refuse("session", fmt::format("a game's name has at most {} characters", kMaxGameNameBytes));
  }
  CheckLabels(request.labels());
  MatchRequest match{.game = game,
                     .ephemeral = request.ephemeral(),
                     .applicant = ApplicantOf(request, caller),
                     .unlisted = request.unlisted()};
  if (request.has_scene()) {
    v1::CreateSessionRequest creation;
    creation.mutable_scene()->Swap(request.mutable_scene());
    match.scene = MakeScene(std::move(creation), memory_);
  } else {
    const SessionPtr model = registry_.Find(game);
    model->MarkUsed();
    match.scene = model->scene();
    match.ephemeral = !model->journal();
  }
  if (match.scene.game->seats().empty()) {
    throw StatusError(Code::kFailedPrecondition, "the scene of " + Quote(game) + " has no seats");
  }
  match.scene.labels = WithLabels(std::move(match.scene.labels), request.labels());
  return match;
}

void LobbyHandler::Leave(const v1::LeaveRequest& request, const OutboxPtr& caller) {
  if (!request.has_member() && request.key().empty()) Checker().Refuse("key", "is needed, or a member's id");
  const SessionPtr session = registry_.Find(request.session());
  session->RequireStore();
  if (const std::optional<v1::Ticket> moved = session->roster().Leave(request)) merger_.GiveUp(*moved);
  session->HoldReplyUntilDurable(*caller);
  caller->Reply(Message(v1::LeaveResponse()));
  session->Wake();
}

void LobbyHandler::Ready(const v1::ReadyRequest& request, const OutboxPtr& caller) {
  if (request.key().empty()) Checker().Refuse("key", "is needed");
  const SessionPtr session = registry_.Find(request.session());
  session->RequireStore();
  session->roster().Ready(request.key());
  caller->Reply(Message(v1::ReadyResponse()));
  session->Wake();
}

}  // namespace carom::server
