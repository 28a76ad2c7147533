// Every viewer holds the same published path for a particle, whenever it joined and however seldom it
// is sent a frame. One expiry therefore serves them all, and a frame is just the slots whose stamp is
// later than the viewer's version.
#include "server/replication/publisher.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <span>

#include "proto/codec/encoder.h"
#include "server/replication/path_table.h"
#include "server/replication/slot_index.h"

namespace carom::replication {
namespace {

using physics::Slot;
using physics::World;

// Viewers at one rate hold the same version, so there are few. Past this, a packet is not kept.
constexpr std::size_t kMaxSharedPackets = 32;

// Changed slots lie far apart in memory. This many are fetched ahead of their use.
constexpr std::size_t kPrefetchDistance = 16;
constexpr std::size_t kCacheLineBytes = 64;

// A change to every particle should not leave every list that long for good.
void ReleaseSpare(std::vector<Slot>& slots) {
  constexpr std::size_t kAlwaysKept = 4096;
  if (slots.capacity() > 8 * slots.size() + kAlwaysKept) slots.shrink_to_fit();
}

codec::Identity IdentityOf(const World& world, Slot slot) {
  const physics::Body& body = world.BodyOf(slot);
  codec::Identity identity{
      .id = static_cast<std::uint64_t>(world.IdOf(slot)), .radius = body.radius, .group = body.group};
  if (body.color != physics::kNoColor) identity.color = body.color;
  return identity;
}

}  // namespace

class Publisher::Parts {
 public:
  Parts(World& world, double precision, Version first_version)
      : first_version_(first_version), version_(first_version - 1) {
    Update(world, precision);
  }

  void Update(World& world, double precision) {
    assert(precision >= kMinPrecision && precision <= kMaxPrecision && world.tick() >= tick_);
    Resize(world.slot_count());
    world.TakeChangedSlots(candidates_);
    ReleaseSpare(candidates_);
    published_.clear();

    const bool new_rules = paths_.SetRules(world.flight(), world.tick_rate(), precision);
    if (new_rules) rules_version_ = version_ + 1;
    if (new_rules || world.tick() - tick_ > kMaxAge) {
      for (Slot slot = 0; slot < world.slot_count(); ++slot) Review(world, slot, /*may_keep=*/false);
    } else {
      ReviewCandidates(world);
      const auto changed = static_cast<std::ptrdiff_t>(published_.size());
      expiries_.TakeDue(world.tick(), candidates_);
      ReviewCandidates(world);
      std::inplace_merge(published_.begin(), published_.begin() + changed, published_.end());
      published_.erase(std::unique(published_.begin(), published_.end()), published_.end());
    }

    first_unseen_id_ = world.next_particle_id();
    if (!new_rules && published_.empty() && world.tick() == tick_) return;
    ++version_;
    tick_ = world.tick();
    ReleaseSpare(published_);
    latest_.swap(published_);
    packets_.clear();
  }

  [[nodiscard]] Version version() const { return version_; }

  std::shared_ptr<const Packet> Since(Version held, const World& world) {
    assert(world.tick() == tick_);
    if (held < first_version_ || held > version_ || version_ - held > Stamps::kMaxSpan) held = kNoVersion;
    if (const auto found = packets_.find(held); found != packets_.end()) return found->second;
    auto packet = std::make_shared<const Packet>(Packet{
        .version = version_,
        .tick = tick_,
        .keyframe = held == kNoVersion,
        .chunks = held == kNoVersion ? EncodeKeyframe(world) : EncodeChanges(held, world),
    });
    if (packets_.size() < kMaxSharedPackets) packets_.emplace(held, packet);
    return packet;
  }

 private:
  void Resize(Slot slot_count) {
    paths_.Resize(slot_count);
    changes_.Resize(slot_count);
    arrivals_.Resize(slot_count);
    expiries_.Resize(slot_count);
  }

  void ReviewCandidates(const World& world) {
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if (i + kPrefetchDistance < candidates_.size()) Prefetch(world, candidates_[i + kPrefetchDistance]);
      Review(world, candidates_[i], /*may_keep=*/true);
    }
  }

  // Takes only addresses from the world, so the slot may be empty.
  void Prefetch(const World& world, Slot slot) const {
    const physics::Path& path = world.PathOf(slot);
    physics::Fetch(&path.arc);
    physics::Fetch(&path.motion);  // The id lies beside it.
    const physics::Body& body = world.BodyOf(slot);
    physics::Fetch(&body);
    physics::Fetch(reinterpret_cast<const char*>(&body) + kCacheLineBytes);  // The spin.
    paths_.Prefetch(slot);
    changes_.Prefetch(slot);
    expiries_.Prefetch(slot);
  }

  // Brings one slot's published path and expiry up to date.
  void Review(const World& world, Slot slot, bool may_keep) {
    Expiry expiry = kNever;
    if (world.IsOccupied(slot)) {
      const bool arrived =
          world.next_particle_id() != first_unseen_id_ && world.IdOf(slot) >= first_unseen_id_;
      if (arrived) arrivals_.Set(slot, version_ + 1);
      const Course course = CourseOf(world, slot);
      if (arrived || !may_keep) paths_.Remove(slot);
      if (!paths_.StillServes(slot, course, world.tick(), expiry)) {
        expiry = paths_.Publish(slot, course, world.tick());
        NoteChange(slot);
      }
    } else if (!paths_.IsEmpty(slot)) {
      paths_.Remove(slot);
      NoteChange(slot);
    }
    expiries_.Set(slot, expiry);
  }

  void NoteChange(Slot slot) {
    changes_.Set(slot, version_ + 1);
    published_.push_back(slot);
  }

  [[nodiscard]] std::vector<std::string> EncodeKeyframe(const World& world) const {
    codec::Encoder encoder(paths_.rules());
    for (Slot slot = 0; slot < world.slot_count(); ++slot) {
      if (paths_.IsEmpty(slot)) continue;
      codec::Update update = paths_.UpdateOf(slot, tick_);
      update.identity = IdentityOf(world, slot);
      encoder.Add(update);
    }
    return std::move(encoder).Finish();
  }

  [[nodiscard]] std::vector<std::string> EncodeChanges(Version held, const World& world) const {
    const bool one_behind = held + 1 == version_;
    const std::vector<Slot> searched = one_behind ? std::vector<Slot>() : changes_.After(held, version_);
    const std::span<const Slot> slots = one_behind ? latest_ : searched;

    codec::Encoder encoder(rules_version_ > held ? std::optional(paths_.rules()) : std::nullopt);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (i + kPrefetchDistance < slots.size()) paths_.Prefetch(slots[i + kPrefetchDistance]);
      const Slot slot = slots[i];
      codec::Update update = paths_.UpdateOf(slot, tick_);
      if (!paths_.IsEmpty(slot) && arrivals_.IsAfter(slot, held, version_))
        update.identity = IdentityOf(world, slot);
      encoder.Add(update);
    }
    return std::move(encoder).Finish();
  }

  Version first_version_;
  Version version_;
  Version rules_version_ = kNoVersion;
  physics::Tick tick_ = 0;
  physics::ParticleId first_unseen_id_{};

  PathTable paths_;
  Stamps changes_;   // When each slot's path was last published or removed.
  Stamps arrivals_;  // When each slot's particle first appeared.
  Schedule expiries_;

  std::vector<Slot> latest_;  // The slots that the present version changed.
  std::vector<Slot> candidates_;
  std::vector<Slot> published_;
  std::map<Version, std::shared_ptr<const Packet>> packets_;  // By the version that they start from.
};

Publisher::Publisher(World& world, double precision)
    : parts_(std::make_unique<Parts>(world, precision, kNoVersion + 1)) {}
Publisher::Publisher(Publisher&& other) noexcept = default;
Publisher& Publisher::operator=(Publisher&& other) noexcept = default;
Publisher::~Publisher() = default;

void Publisher::Update(World& world, double precision) { parts_->Update(world, precision); }

void Publisher::Restart(World& world, double precision) {
  parts_ = std::make_unique<Parts>(world, precision, version() + 1);
}

Version Publisher::version() const { return parts_->version(); }

std::shared_ptr<const Packet> Publisher::Since(Version held, const World& world) {
  return parts_->Since(held, world);
}

}  // namespace carom::replication
