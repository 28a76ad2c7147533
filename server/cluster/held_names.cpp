#include "server/cluster/held_names.h"

#include <fmt/format.h>

#include <vector>

#include "server/core/base/assert.h"
#include "server/store/directory.h"

namespace carom::cluster {

std::size_t HeldNames::size() const {
  const std::lock_guard lock(mutex_);
  return fencing_tokens_.size();
}

bool HeldNames::Holds(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return fencing_tokens_.contains(name);
}

server::FencingTokenPtr HeldNames::Reserve(const std::string& name) try {
  const std::lock_guard work(work_);
  if (const auto held = fencing_tokens_.find(name); held != fencing_tokens_.end()) return held->second;
  const std::optional<std::uint64_t> term = store_.directory()->Reserve(name);
  if (!term) server::RefuseAsMoved();
  return Remember(name, *term);
} catch (const store::Failure& failure) {
  throw StatusError(Code::kUnavailable,
                    fmt::format("the store cannot be written: {}; nothing was done", failure.what()));
}

std::size_t HeldNames::Adopt(std::size_t most) {
  const std::lock_guard work(work_);
  const bool was_settled = settled_.exchange(false);
  const std::vector<store::Claim> claims = store_.ClaimOrphans(most);
  // The registry first, or a call could find the name held and no session under it.
  recovery_.Begin(claims);
  for (const store::Claim& claim : claims) Remember(claim.name, claim.term);
  settled_ = was_settled;
  return claims.size();
}

void HeldNames::ReleaseUnused(std::uint64_t counted) {
  const std::lock_guard work(work_);
  if (!settled_ || counted != fencing_tokens_.size()) Reconcile();
  std::vector<std::string> unused;
  for (const auto& [name, fencing_token] : fencing_tokens_) {
    CAROM_ASSERT(!fencing_token->is_void);
    if (fencing_token.use_count() == 1 && !registry_.Has(name)) unused.push_back(name);
  }
  if (unused.empty()) return;
  std::unique_lock lock(mutex_);
  for (const std::string& name : unused) fencing_tokens_.erase(name);
  lock.unlock();
  if (!store_.directory()->Release(unused).empty()) settled_ = false;
}

// A statement whose answer was lost may have given this server names all the same.
void HeldNames::Reconcile() {
  for (const store::Claim& claim : store_.directory()->Holdings()) {
    if (fencing_tokens_.contains(claim.name)) continue;
    if (claim.id != 0) recovery_.Begin({claim});
    Remember(claim.name, claim.term);
  }
  settled_ = true;
}

void HeldNames::DropAll(const std::function<void()>& rejoin) {
  const std::lock_guard work(work_);
  std::unique_lock lock(mutex_);
  for (const auto& [name, fencing_token] : fencing_tokens_) fencing_token->is_void = true;
  fencing_tokens_.clear();
  lock.unlock();
  shutdown_.Abandon();
  rejoin();
}

server::FencingTokenPtr HeldNames::Remember(const std::string& name, std::uint64_t term) {
  const std::lock_guard lock(mutex_);
  return fencing_tokens_[name] = std::make_shared<server::FencingToken>(term);
}

}  // namespace carom::cluster
