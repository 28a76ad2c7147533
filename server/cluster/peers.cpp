#include "server/cluster/peers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/cluster/balance.h"
#include "server/core/validation/limits.h"

namespace carom::cluster {
namespace {

using store::Directory;

constexpr std::size_t kMostRemembered = 100'000;

bool CouldBeName(const std::string& text) {
  return text.size() <= kMaxNameBytes &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

void RetryAsMoved() { throw RetryableError(server::MovedStatus()); }

std::shared_ptr<const store::ClusterView> Peers::ReadView() {
  const std::lock_guard taking(read_mutex_);
  auto view = std::make_shared<const store::ClusterView>(directory_.ReadView());
  std::erase_if(addresses_, [&](const auto& entry) {
    return std::ranges::count(view->members, entry.first, &store::ClusterMember::id) == 0;
  });
  // A restart of the database hides the addresses for a moment, and must not cut the calls to known servers.
  for (const store::ClusterMember& member : view->members) {
    if (!member.address.empty()) addresses_[member.id] = member.address;
  }
  client_.SetAddresses(addresses_);
  const std::lock_guard lock(mutex_);
  return view_ = std::move(view);
}

std::shared_ptr<const store::ClusterView> Peers::last_view() const {
  const std::lock_guard lock(mutex_);
  return view_;
}

MemberId Peers::ChooseLeastLoaded() {
  std::vector<store::ClusterMember> candidates = ReadView()->members;
  std::erase_if(candidates, [&](const store::ClusterMember& candidate) {
    return candidate.is_leaving || !client_.IsConnected(candidate.id);
  });
  if (candidates.empty())
    throw RetryableError({Code::kUnavailable, "no server can take a session; nothing was done"});
  return LeastLoaded(candidates).id;
}

std::vector<MemberId> Peers::Locate(std::span<const std::string> names) {
  std::vector<std::string> asked;
  for (const std::string& name : names) asked.push_back(CouldBeName(name) ? name : "");
  std::vector<MemberId> holders = directory_.Locate(asked);
  if (std::ranges::count(holders, Directory::kOrphan) > 0) RetryAsMoved();
  return holders;
}

std::vector<MemberId> Peers::HoldersUnder(const std::string& prefix) {
  std::vector<MemberId> holders = directory_.HoldersUnder(prefix);
  if (std::ranges::count(holders, Directory::kOrphan) > 0) RetryAsMoved();
  return holders;
}

MemberId Peers::LocateCached(const std::string& name) {
  std::unique_lock lock(mutex_);
  if (const auto known = holders_.find(name); known != holders_.end()) return known->second;
  lock.unlock();
  const MemberId holder = Locate({&name, 1}).front();
  lock.lock();
  if (holders_.size() == kMostRemembered) holders_.clear();
  if (holder != Directory::kFree) holders_[name] = holder;
  return holder;
}

void Peers::Forget(const std::string& name) {
  const std::lock_guard lock(mutex_);
  holders_.erase(name);
}

std::shared_ptr<transport::PeerCall> Peers::Call(MemberId server, const std::string& method,
                                                 const server::Identity& caller,
                                                 transport::PeerCall::Hooks hooks) {
  if (auto call = client_.Call(server, method, caller, std::move(hooks))) return call;
  const std::shared_ptr<const store::ClusterView> view = last_view();
  const auto member = std::ranges::find(view->members, server, &store::ClusterMember::id);
  if (member == view->members.end() || member->address.empty()) RetryAsMoved();
  throw RetryableError(
      {Code::kUnavailable, fmt::format("the server {} cannot be reached at {}; nothing was done",
                                       Quote(member->name), member->address)});
}

std::future<PeerResult> Peers::Ask(MemberId server, const std::string& method, const server::Identity& caller,
                                   const server::Message& request,
                                   std::function<void(const std::string&)> each) {
  struct Pending {
    PeerResult answer;
    std::promise<PeerResult> promise;
    std::weak_ptr<transport::PeerCall> call;
  };
  const auto pending = std::make_shared<Pending>();
  std::future<PeerResult> future = pending->promise.get_future();
  const auto on_reply = [pending, consume = std::move(each)](std::string reply) {
    try {
      if (!consume) pending->answer.reply.swap(reply);
      if (consume && pending->answer.status.ok()) consume(reply);
    } catch (const std::exception& error) {
      pending->answer.status = server::StatusOf(error);
      if (const auto call = pending->call.lock()) call->Cancel();
    }
    return true;
  };
  const auto on_end = [pending](const Status& status, bool is_broken) {
    if (pending->answer.status.ok()) {
      pending->answer.status = status;
      pending->answer.is_broken = is_broken;
    }
    pending->promise.set_value(std::move(pending->answer));
  };
  try {
    const std::shared_ptr<transport::PeerCall> call = Call(server, method, caller, {on_reply, on_end});
    pending->call = call;
    call->Write(request, true);
  } catch (const RetryableError& error) {
    pending->promise.set_value({.status = server::StatusOf(error), .was_sent = false});
  }
  return future;
}

}  // namespace carom::cluster
