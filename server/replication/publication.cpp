// A frame is just the slots that have changed since the viewer's version. A view narrows those to the slots
// that it shows, and adds those that have entered or left it.
#include "server/replication/publication.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "proto/codec/encoder.h"
#include "server/core/base/prefetch.h"
#include "server/core/physics/execution/parallel.h"

namespace carom::replication {
namespace {

using physics::Slot;

// What one thread takes at a time. Each run of the encoder ends a chunk, and so costs a message.
constexpr std::size_t kUpdatesPerRun = 16384;
constexpr std::size_t kKeyframeSlotsPerRun = 65536;

// Calls add(encoder, first, last) for about equal runs of `count` items.
template <class Add>
std::vector<std::string> EncodeInRuns(const std::optional<codec::Rules>& rules, std::size_t count,
                                      std::size_t most_in_run, Threads threads, const Add& add) {
  std::vector<std::vector<std::string>> runs(std::max<std::size_t>(physics::RunCount(count, most_in_run), 1));
  const auto encode = [&](std::size_t run) {
    codec::Encoder encoder(run == 0 ? rules : std::nullopt);
    add(encoder, count * run / runs.size(), count * (run + 1) / runs.size());
    runs[run] = std::move(encoder).Finish();
  };
  if (threads == Threads::kAll) {
    physics::InParallel(runs.size(), encode);
  } else {
    for (std::size_t run = 0; run < runs.size(); ++run) encode(run);
  }
  std::vector<std::string> chunks = std::move(runs.front());
  for (std::vector<std::string>& run : std::span(runs).subspan(1)) {
    if (chunks.back().empty()) chunks.pop_back();
    std::ranges::move(run, std::back_inserter(chunks));
  }
  if (chunks.size() > 1 && chunks.back().empty()) chunks.pop_back();
  return chunks;
}

codec::Identity ToCodec(const Identity& identity) {
  codec::Identity sent{
      .id = static_cast<std::uint64_t>(identity.id), .radius = identity.radius, .group = identity.group};
  if (identity.color != physics::kNoColor) sent.color = identity.color;
  return sent;
}

}  // namespace

Identity Publication::IdentityOf(Slot slot) const {
  if (world_ == nullptr) return identities_[slot];
  const physics::Body body = world_->BodyOf(slot);
  return {world_->IdOf(slot), body.radius, body.color, body.group};
}

void Publication::PrefetchIdentity(Slot slot) const {
  world_ == nullptr ? Fetch(&identities_[slot]) : world_->Prefetch(slot);
}

// The last term is for the list that a search makes.
std::size_t Publication::bytes() const {
  return paths_.bytes() + (slot_count() / kSlotsPerPage + 1) * SlotVersions::kBytesPerPage +
         new_ids_.size() * sizeof(NewIds) + slot_count() * (sizeof(Identity) + 2 * sizeof(Slot));
}

bool Publication::NeedsKeyframe(Version held, const View* view) const {
  return !Knows(held) || (view != nullptr && (!Knows(view->version()) || held < view->first_version()));
}

Packet Publication::Since(Version held, View* view, Threads threads) {
  const bool keyframe = NeedsKeyframe(held, view);
  if (view != nullptr && !Knows(view->version())) {
    view->Start(*this);
  } else if (view != nullptr && view->version() != version_) {
    view->CatchUp(ChangedSince(view->version()), *this);
  }
  return {.version = version_,
          .tick = tick_,
          .keyframe = keyframe,
          .chunks = keyframe ? EncodeKeyframe(view, threads) : EncodeChanges(held, view, threads)};
}

void Publication::Reserve(Slot slot_count) {
  paths_.Reserve(slot_count);
  if (world_ == nullptr) identities_.reserve(slot_count);
  changes_.Reserve(slot_count);
}

void Publication::Resize(Slot slot_count) {
  paths_.Resize(slot_count);
  if (world_ == nullptr) identities_.resize(slot_count);
  changes_.Resize(slot_count);
}

bool Publication::Knows(Version version) const {
  return version >= first_version_ && version <= version_ && version_ - version <= SlotVersions::kMaxSpan;
}

std::optional<physics::ParticleId> Publication::FirstUnknownTo(Version held) const {
  const auto next = std::ranges::upper_bound(new_ids_, held, {}, &NewIds::version);
  return next == new_ids_.end() ? std::nullopt : std::optional(next->first_id);
}

// Views at one rate all ask the same question.
std::span<const Slot> Publication::ChangedSince(Version version) {
  if (latest_ && version + 1 == version_) return *latest_;
  if (version != searched_since_) {
    searched_ = changes_.After(version, version_);
    searched_since_ = version;
  }
  return searched_;
}

void Publication::ForgetSearch() {
  searched_ = std::vector<Slot>();
  searched_since_ = kNoVersion;
}

std::vector<std::string> Publication::EncodeKeyframe(const View* view, Threads threads) const {
  const auto add = [&](codec::Encoder& encoder, std::size_t first, std::size_t last) {
    for (auto slot = static_cast<Slot>(first); slot < last; ++slot) {
      if (view != nullptr ? !view->Shows(slot) : paths_.IsEmpty(slot)) continue;
      codec::Update update = paths_.UpdateOf(slot, tick_);
      update.identity = ToCodec(IdentityOf(slot));
      encoder.Add(update);
    }
  };
  return EncodeInRuns(paths_.rules(), slot_count(), kKeyframeSlotsPerRun, threads, add);
}

std::vector<std::string> Publication::EncodeChanges(Version held, const View* view, Threads threads) {
  std::span<const Slot> slots = ChangedSince(held);
  std::vector<Slot> in_view;
  if (view != nullptr) {
    in_view = view->ChangesSince(held, slots);
    slots = in_view;
  }
  const auto add = [&](codec::Encoder& encoder, std::size_t first, std::size_t last) {
    AddChanges(slots.subspan(first, last - first), held, view, encoder);
  };
  return EncodeInRuns(rules_version_ > held ? std::optional(paths_.rules()) : std::nullopt, slots.size(),
                      kUpdatesPerRun, threads, add);
}

void Publication::AddChanges(std::span<const Slot> slots, Version held, const View* view,
                             codec::Encoder& encoder) const {
  const std::optional<physics::ParticleId> first_unknown = FirstUnknownTo(held);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (i + kPrefetchDistance < slots.size()) {
      paths_.Prefetch(slots[i + kPrefetchDistance]);
      if (view != nullptr || first_unknown) PrefetchIdentity(slots[i + kPrefetchDistance]);
    }
    const Slot slot = slots[i];
    if (view != nullptr ? !view->Shows(slot) : paths_.IsEmpty(slot)) {
      encoder.Add({.slot = slot, .motion = codec::Motion::kRemoved});
      continue;
    }
    codec::Update update = paths_.UpdateOf(slot, tick_);
    if ((first_unknown && IdentityOf(slot).id >= *first_unknown) || identities_version_ > held ||
        (view != nullptr && view->CrossedSince(held, slot)))
      update.identity = ToCodec(IdentityOf(slot));
    encoder.Add(update);
  }
}

}  // namespace carom::replication
