#include "server/cluster/cluster_merger.h"

#include <exception>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <tuple>

#include "server/cluster/application.h"
#include "server/runtime/log.h"

namespace carom::cluster {
namespace {

constexpr std::size_t kMergingThreads = 2;
const std::string kRank = "carom.peer.Company/Rank";
const std::string kTakeIn = "carom.peer.Company/TakeIn";

}  // namespace

ClusterMerger::ClusterMerger(Peers& peers, const Membership& membership, server::MatchMerger& local,
                             server::Clock& clock)
    : peers_(peers), membership_(membership), local_(local), pool_(kMergingThreads, clock) {
  local_.SetRemote(
      {std::bind_front(&ClusterMerger::SeekCompany, this), std::bind_front(&ClusterMerger::GiveUp, this)});
}

std::vector<server::Method> ClusterMerger::MakePeerMethods(const server::RequestDecoder& decoder) {
  const access::AccessRule rule{server::Role::kAdmin, access::Scope::kEverything};
  return {{kRank, decoder.Single(*this, &ClusterMerger::Rank), rule, {server::Route::kPeer}},
          {kTakeIn, decoder.Single(*this, &ClusterMerger::TakeIn), rule, {server::Route::kPeer}}};
}

void ClusterMerger::SeekCompany(const server::SessionPtr& match) {
  const std::lock_guard lock(mutex_);
  if (!seeking_.insert(match->creation().name).second) return;
  pool_.Post([this, match] {
    try {
      while (membership_.is_serving() && MoveOne(*match)) {
      }
    } catch (const std::exception& error) {
      // The next sweep tries again.
      server::Log(server::Level::kDebug, "no company sought",
                  {{"session", match->creation().name}, {"error", error.what()}});
    }
    const std::lock_guard done(mutex_);
    seeking_.erase(match->creation().name);
  });
}

bool ClusterMerger::MoveOne(server::Session& match) {
  const server::Roster::Outlook outlook = match.roster().DescribeOutlook();
  if (!outlook.mover || match.is_closed()) return false;
  server::MatchRequest request{.game = server::GameOf(match.creation().name),
                               .scene = {.labels = match.scene().labels},
                               .applicant = *outlook.mover};
  const std::optional<MemberId> target = FindHigher(request, outlook.rank);
  const std::optional<server::Roster::Departure> departure =
      target ? match.roster().BeginMove() : std::nullopt;
  if (!departure) return false;

  // If the answer is lost, the player stays, and the grace frees any seat that they were given.
  request.applicant = departure->applicant;
  const PeerResult answer =
      peers_.Ask(*target, "/" + kTakeIn, {}, server::Message(ApplicationOf(request))).get();
  std::optional<v1::Ticket> ticket(std::in_place);
  if (!answer.status.ok() || !ticket->ParseFromString(answer.reply)) ticket.reset();
  const bool has_moved = match.roster().EndMove(*departure, ticket, nullptr, pool_.clock().Now());
  match.Wake();
  if (ticket && !has_moved) GiveUp(*ticket);
  return has_moved;
}

std::optional<MemberId> ClusterMerger::FindHigher(const server::MatchRequest& request,
                                                  server::Roster::Rank own) {
  const MemberId self = membership_.id();
  const server::Message survey(ApplicationOf(request));
  std::map<MemberId, std::future<PeerResult>> answers;
  for (const MemberId holder : peers_.HoldersUnder(request.game + server::kMatchMark)) {
    if (holder != self) answers[holder] = peers_.Ask(holder, "/" + kRank, {}, survey);
  }
  std::pair best(own, self);
  for (auto& [holder, answer] : answers) {
    const PeerResult result = answer.get();
    if (!result.status.ok()) continue;
    const auto rank = result.As<peer::Rank>();
    const std::pair offer(server::Roster::Rank{rank.is_anchored(), rank.players()}, holder);
    if (rank.has_players() && offer > best) best = offer;
  }
  return best.second == self ? std::nullopt : std::optional(best.second);
}

void ClusterMerger::GiveUp(const v1::Ticket& ticket) {
  const server::Message request(server::LeaveRequestOf(ticket));
  RetryingTask::Start(
      pool_, std::make_shared<server::Outbox>(), [this, name = ticket.session(), request](RetryingTask&) {
        const MemberId holder = peers_.Locate({&name, 1}).front();
        if (holder == store::Directory::kFree) return;
        std::ignore = peers_.Ask(holder, "/carom.v1.Lobby/Leave", {}, request).get().As<v1::LeaveResponse>();
      });
}

void ClusterMerger::Rank(const peer::Application& application, const server::OutboxPtr& caller) {
  peer::Rank reply;
  if (const std::optional<server::Roster::Rank> rank = local_.BestRank(MatchRequestOf(application))) {
    reply.set_players(rank->players);
    reply.set_is_anchored(rank->is_anchored);
  }
  caller->Reply(server::Message(reply));
}

void ClusterMerger::TakeIn(const peer::Application& application, const server::OutboxPtr& caller) {
  local_.TakeIn(MatchRequestOf(application), *caller);
}

}  // namespace carom::cluster
