// A pass goes through the slots and copies those that have changed since the pass before began. The copy is
// whole once a pass has begun and ended within one version of the original.
#include "server/replication/publication_copy.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace carom::replication {
namespace {

using physics::Slot;

constexpr Slot kSlotsPerRange = 64 * kSlotsPerPage;

// One call may have to end a pass and then make a whole one, each with a version's changes. The third share
// is for changes that grow.
constexpr std::size_t kVersionsPerCall = 3;

}  // namespace

bool PublicationCopy::CatchUp(const Publication& original, std::size_t most_slots) {
  if (copied_ == original.version_) return true;
  if (copy_.slot_count() == 0) copy_.Reserve(original.slot_count());
  const std::size_t allowed = std::max(most_slots, kVersionsPerCall * original.latest_.value().size());
  for (std::size_t copied = 0; copied_ != original.version_; copied_ = copying_, cursor_ = 0) {
    if (cursor_ == 0) copying_ = original.version_;
    for (; cursor_ < original.slot_count(); cursor_ += kSlotsPerRange) {
      if (copied > allowed) return false;
      copied += CopyRange(original, cursor_, std::min(cursor_ + kSlotsPerRange, original.slot_count()));
    }
  }
  copy_.first_version_ = original.first_version_;
  copy_.version_ = original.version_;
  copy_.rules_version_ = original.rules_version_;
  copy_.identities_version_ = original.identities_version_;
  copy_.tick_ = original.tick_;
  copy_.paths_.CopyRules(original.paths_);
  copy_.new_ids_ = original.new_ids_;
  copy_.ForgetSearch();
  return true;
}

std::size_t PublicationCopy::CopyRange(const Publication& original, Slot first, Slot end) {
  std::vector<Slot> slots;
  bool with_identities = true;
  if (end <= copy_.slot_count() && original.Knows(copied_)) {
    slots = original.changes_.After(copied_, original.version_, first, end);
    with_identities = original.FirstUnknownTo(copied_).has_value() || original.identities_version_ > copied_;
  } else {
    copy_.Resize(std::max(end, copy_.slot_count()));
    slots.resize(end - first);
    std::iota(slots.begin(), slots.end(), first);
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (i + kPrefetchDistance < slots.size()) {
      original.paths_.Prefetch(slots[i + kPrefetchDistance]);
      if (with_identities) original.PrefetchIdentity(slots[i + kPrefetchDistance]);
      copy_.paths_.Prefetch(slots[i + kPrefetchDistance]);
      copy_.changes_.Prefetch(slots[i + kPrefetchDistance]);
    }
    const Slot slot = slots[i];
    copy_.paths_.CopySlot(original.paths_, slot);
    if (with_identities && !original.paths_.IsEmpty(slot))
      copy_.identities_[slot] = original.IdentityOf(slot);
    copy_.changes_.CopySlot(original.changes_, slot);
  }
  return slots.size();
}

}  // namespace carom::replication
