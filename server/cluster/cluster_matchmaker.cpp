#include "server/cluster/cluster_matchmaker.h"

#include <algorithm>
#include <utility>

#include "server/cluster/application.h"

namespace carom::cluster {
namespace {

constexpr std::size_t kMatchmakingThreads = 4;
const std::string kSurvey = "carom.peer.Matches/Survey";
const std::string kSeat = "carom.peer.Matches/Seat";

}  // namespace

ClusterMatchmaker::ClusterMatchmaker(Peers& peers, HeldNames& names, const Membership& membership,
                                     server::LobbyHandler& lobby, server::Matchmaker& local,
                                     MemoryPools& memory, server::Clock& clock)
    : peers_(peers), names_(names), membership_(membership), lobby_(lobby), local_(local), memory_(memory) {
  while (pools_.size() < kMatchmakingThreads) pools_.emplace_back(1, clock);
}

std::vector<server::Method> ClusterMatchmaker::MakePeerMethods(const server::RequestDecoder& decoder) {
  const access::AccessRule rule{server::Role::kAdmin, access::Scope::kEverything};
  const server::Routing routing{server::Route::kPeer};
  return {{kSurvey, decoder.Single(*this, &ClusterMatchmaker::Survey), rule, routing},
          {kSeat, decoder.Single(*this, &ClusterMatchmaker::Seat), rule, routing}};
}

void ClusterMatchmaker::JoinOrCreate(v1::JoinOrCreateRequest request, const server::OutboxPtr& caller) {
  BlockingPool& pool = pools_[std::hash<std::string>{}(request.session()) % pools_.size()];
  const bool was_held = names_.Holds(request.session());
  RetryingTask::Start(pool, caller, [this, asked = std::move(request), was_held, caller](RetryingTask&) {
    if (!membership_.is_serving() || (was_held && !asked.has_scene() && !names_.Holds(asked.session())))
      server::RefuseAsMoved();
    const server::MatchRequest match = lobby_.ToMatchRequest(asked, *caller);
    // A game with no template has its name held only for this.
    const server::FencingTokenPtr fencing_token = names_.Reserve(match.game);
    SeatOnBestServer(match, *caller);
  });
}

// Where the applicant has a place, or else the fullest match that wants a player, or else a new one.
MemberId ClusterMatchmaker::ChooseServer(const server::MatchRequest& match) {
  const server::Message survey(ApplicationOf(match));
  std::map<MemberId, std::future<PeerResult>> answers;
  for (const MemberId holder : peers_.HoldersUnder(match.game + server::kMatchMark)) {
    answers[holder] = peers_.Ask(holder, "/" + kSurvey, {}, survey);
  }
  server::Openings all;
  std::optional<MemberId> fullest;
  for (auto& [holder, answer] : answers) {
    const auto openings = answer.get().As<peer::Openings>();
    if (openings.has_place()) return holder;
    all.places += openings.places();
    all.deserted += openings.deserted();
    if (!openings.has_players() || std::optional(openings.players()) <= all.players) continue;
    all.players = openings.players();
    fullest = holder;
  }
  local_.CheckQuotas(match.applicant.identity, all);
  return fullest ? *fullest : peers_.ChooseLeastLoaded();
}

void ClusterMatchmaker::SeatOnBestServer(const server::MatchRequest& match, server::Outbox& caller) {
  const MemberId chosen = ChooseServer(match);
  peer::Application application = ApplicationOf(match);
  *application.mutable_scene() = DescribeScene(match.scene);
  const PeerResult answer = peers_.Ask(chosen, "/" + kSeat, {}, server::Message(application)).get();
  if (answer.was_interrupted() && match.applicant.request.id.empty()) return caller.Close(answer.status);
  caller.Reply(server::Message(answer.As<v1::Ticket>()));
}

void ClusterMatchmaker::Survey(const peer::Application& application, const server::OutboxPtr& caller) try {
  const server::Openings openings = local_.FindOpenings(MatchRequestOf(application));
  peer::Openings reply;
  reply.set_has_place(openings.has_place);
  if (openings.players) reply.set_players(*openings.players);
  reply.set_places(openings.places);
  reply.set_deserted(openings.deserted);
  caller->Reply(server::Message(reply));
} catch (const server::StillRecovering&) {
  server::RefuseAsMoved();
}

void ClusterMatchmaker::Seat(peer::Application application, const server::OutboxPtr& caller) try {
  server::MatchRequest match = MatchRequestOf(application);
  v1::CreateSessionRequest creation;
  creation.mutable_scene()->Swap(application.mutable_scene());
  match.scene = MakeScene(std::move(creation), memory_);
  local_.Seat(std::move(match), caller);
} catch (const server::StillRecovering&) {
  server::RefuseAsMoved();
}

}  // namespace carom::cluster
