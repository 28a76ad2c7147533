#include "server/cluster/cluster_watch.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "proto/limits.h"

namespace carom::cluster {
namespace {

// A poll reads only what this server knows already.
constexpr std::chrono::milliseconds kMemberPollInterval{250};
// Longer than a takeover needs.
constexpr std::chrono::seconds kFirstReplyTimeout{15};
constexpr std::size_t kMaxQueuedChanges = 16;

}  // namespace

ClusterWatch::ClusterWatch(Peers& peers, server::Clock& clock, const v1::WatchSessionsRequest& request,
                           server::OutboxPtr caller)
    : peers_(peers),
      clock_(clock),
      request_(request),
      caller_(std::move(caller)),
      first_reply_due_(clock.Now() + kFirstReplyTimeout) {}

void ClusterWatch::Start() {
  caller_->OnRoom([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->NoteRoom();
  });
  Poll();
}

void ClusterWatch::Poll() {
  const std::lock_guard lock(mutex_);
  if (!has_sent_ && clock_.Now() > first_reply_due_) caller_->Close(server::MovedStatus());
  if (!caller_->is_open()) {
    for (const auto& [id, source] : sources_) {
      if (const auto call = source.call.lock()) call->Cancel();
    }
    return;
  }
  const std::shared_ptr<const store::ClusterView> view = peers_.last_view();
  for (const store::ClusterMember& member : view->members) {
    if (!sources_.contains(member.id)) Connect(member.id);
  }
  Flush();
  clock_.CallAfter(kMemberPollInterval, std::bind_front(&ClusterWatch::Poll, shared_from_this()));
}

void ClusterWatch::Connect(MemberId id) try {
  const auto self = shared_from_this();
  const std::shared_ptr<transport::PeerCall> call = peers_.Call(
      id, "/carom.v1.Sessions/WatchSessions", caller_->identity(),
      {std::bind_front(&ClusterWatch::Relay, self, id), std::bind_front(&ClusterWatch::NoteEnd, self, id)});
  sources_[id].call = call;
  call->Write(request_, true);
} catch (const RetryableError&) {
  // The next poll tries again.
  return;
}

// Changes gather here as in a SessionWatcher, so a server never waits for the caller.
bool ClusterWatch::Relay(MemberId id, const std::string& reply) {
  const std::lock_guard lock(mutex_);
  v1::WatchSessionsResponse changes;
  if (!changes.ParseFromString(reply)) caller_->Close({Code::kInternal, "a server's reply cannot be read"});
  const auto remove = [&](const std::string& name) {
    if (holders_.erase(name) > 0 && added_.erase(name) == 0) removed_.insert(name);
  };
  // A name may be deleted on one server and taken on another, and the second may be heard of first.
  for (const std::string& name : changes.removed()) {
    if (const auto holder = holders_.find(name); holder != holders_.end() && holder->second == id)
      remove(name);
  }
  for (const v1::SessionInfo& info : changes.added()) {
    remove(info.name());
    holders_[info.name()] = id;
    added_[info.name()] = info;
  }
  sources_[id].has_answered = true;
  Flush();
  return true;
}

void ClusterWatch::NoteEnd(MemberId id, const Status& status, bool is_broken) {
  const std::lock_guard lock(mutex_);
  const bool had_answered = sources_[id].has_answered;
  sources_.erase(id);
  const PeerResult result{status, is_broken};
  if (!result.was_not_served() && !result.was_interrupted()) return caller_->Close(status);
  if (had_answered) caller_->Close({Code::kUnavailable, "a server has left the cluster; watch again"});
}

void ClusterWatch::NoteRoom() {
  const std::lock_guard lock(mutex_);
  Flush();
}

void ClusterWatch::Flush() {
  if (!has_sent_) {
    const std::shared_ptr<const store::ClusterView> view = peers_.last_view();
    const auto has_answered = [&](const store::ClusterMember& member) {
      const auto source = sources_.find(member.id);
      return source != sources_.end() && source->second.has_answered;
    };
    if (view->orphans > 0 || view->members.empty() || !std::ranges::all_of(view->members, has_answered))
      return;
  }
  while ((!has_sent_ || !removed_.empty() || !added_.empty()) && caller_->is_open() &&
         caller_->HasRoom(kMaxQueuedChanges)) {
    v1::WatchSessionsResponse response;
    for (const std::string& name : std::exchange(removed_, {})) response.add_removed(name);
    for (std::size_t bytes = 0; !added_.empty() && bytes < kChunkBytes; added_.erase(added_.begin()))
      bytes += (*response.add_added() = std::move(added_.begin()->second)).ByteSizeLong();
    has_sent_ = true;
    caller_->Send({1, [message = server::Message(response)](std::size_t) { return message; }});
  }
}

}  // namespace carom::cluster
