#include "server/cluster/session_lister.h"

#include <algorithm>
#include <map>
#include <memory>

#include "proto/limits.h"
#include "server/cluster/cluster_watch.h"

namespace carom::cluster {
namespace {

// Each part is the first page of one server, so the whole is complete up to the earliest end of one.
v1::ListSessionsResponse MergePages(std::vector<v1::ListSessionsResponse> parts) {
  std::map<std::string, v1::SessionInfo*> by_name;
  v1::ListSessionsResponse page;
  std::string& next = *page.mutable_next_page_token();
  for (v1::ListSessionsResponse& part : parts) {
    for (v1::SessionInfo& info : *part.mutable_sessions()) by_name[info.name()] = &info;
    const std::string& end = part.next_page_token();
    if (!end.empty() && (next.empty() || end < next)) next = end;
  }
  std::size_t bytes = 0;
  for (const auto& [name, info] : by_name) {
    bytes += info->ByteSizeLong();
    if (!next.empty() && name >= next) break;
    if (bytes > kChunkBytes) {
      next = name;
      break;
    }
    page.add_sessions()->Swap(info);
  }
  return page;
}

}  // namespace

// A session leaves a server only when that leaves the cluster. So if none is an orphan at first, and all
// servers answer and are still there afterwards, none has been missed.
void SessionLister::ListSessions(const v1::ListSessionsRequest& request, const server::OutboxPtr& caller) {
  RetryingTask::Start(pool_, caller, [this, asked = server::Message(request), caller](RetryingTask&) {
    const std::shared_ptr<const store::ClusterView> before = peers_.ReadView();
    if (before->orphans > 0 || before->members.empty()) RetryAsMoved();
    std::vector<std::future<PeerResult>> answers;
    for (const store::ClusterMember& member : before->members)
      answers.push_back(peers_.Ask(member.id, "/carom.v1.Sessions/ListSessions", caller->identity(), asked));
    std::vector<v1::ListSessionsResponse> parts;
    parts.reserve(answers.size());
    for (std::future<PeerResult>& answer : answers)
      parts.push_back(answer.get().As<v1::ListSessionsResponse>());
    constexpr auto kId = &store::ClusterMember::id;
    if (!std::ranges::includes(peers_.ReadView()->members, before->members, {}, kId, kId)) RetryAsMoved();
    caller->Reply(server::Message(MergePages(std::move(parts))));
  });
}

void SessionLister::WatchSessions(const v1::WatchSessionsRequest& request, const server::OutboxPtr& caller) {
  RetryingTask::Start(pool_, caller, [this, request, caller](RetryingTask&) {
    // So that the first reply lacks no server that has just joined.
    peers_.ReadView();
    std::make_shared<ClusterWatch>(peers_, clock_, request, caller)->Start();
  });
}

}  // namespace carom::cluster
