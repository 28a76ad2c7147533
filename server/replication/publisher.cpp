// Every viewer holds the same published path for a particle, whenever it joined and however seldom it
// is sent a frame. One expiry therefore serves them all, and a frame is just the slots whose stamp is
// later than the viewer's version. A view narrows those to the slots that it shows, and adds those that have
// entered or left it.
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

void PrefetchIdentity(const World& world, Slot slot) {
  physics::Fetch(&world.PathOf(slot).motion);  // The id lies beside it.
  physics::Fetch(&world.BodyOf(slot));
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
    searched_ = std::vector<Slot>();
    searched_since_ = kNoVersion;
    packets_.clear();
  }

  [[nodiscard]] Version version() const { return version_; }

  std::shared_ptr<const Packet> Since(Version held, const World& world, View* view) {
    assert(world.tick() == tick_);
    if (!Knows(held) || (view != nullptr && (!Knows(view->version()) || held < view->first_version())))
      held = kNoVersion;
    if (view != nullptr) UpdateView(*view, world);
    auto& shared = packets_[view];
    if (const auto found = shared.find(held); found != shared.end()) return found->second;
    auto packet = std::make_shared<const Packet>(Packet{
        .version = version_,
        .tick = tick_,
        .keyframe = held == kNoVersion,
        .chunks = held == kNoVersion ? EncodeKeyframe(world, view) : EncodeChanges(held, world, view),
    });
    if (shared.size() < kMaxSharedPackets) shared.emplace(held, packet);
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
    physics::Fetch(&world.PathOf(slot).arc);
    PrefetchIdentity(world, slot);
    physics::Fetch(reinterpret_cast<const char*>(&world.BodyOf(slot)) + kCacheLineBytes);  // The spin.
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

  // Whether the stamps can tell what has changed since then.
  [[nodiscard]] bool Knows(Version version) const {
    return version >= first_version_ && version <= version_ && version_ - version <= Stamps::kMaxSpan;
  }

  // In ascending order, and good until the next call. Views at one rate all ask the same question.
  std::span<const Slot> ChangedSince(Version version) {
    if (version + 1 == version_) return latest_;
    if (version != searched_since_) {
      searched_ = changes_.After(version, version_);
      searched_since_ = version;
    }
    return searched_;
  }

  void UpdateView(View& view, const World& world) {
    if (!Knows(view.version())) {
      packets_.erase(&view);  // An earlier view may have had this address.
      view.Start(version_, paths_, world);
    } else if (view.version() != version_) {
      view.CatchUp(version_, ChangedSince(view.version()), paths_, world);
    }
  }

  [[nodiscard]] std::vector<std::string> EncodeKeyframe(const World& world, const View* view) const {
    codec::Encoder encoder(paths_.rules());
    for (Slot slot = 0; slot < world.slot_count(); ++slot) {
      if (view != nullptr ? !view->Shows(slot) : paths_.IsEmpty(slot)) continue;
      codec::Update update = paths_.UpdateOf(slot, tick_);
      update.identity = IdentityOf(world, slot);
      encoder.Add(update);
    }
    return std::move(encoder).Finish();
  }

  std::vector<std::string> EncodeChanges(Version held, const World& world, const View* view) {
    std::span<const Slot> slots = ChangedSince(held);
    std::vector<Slot> in_view;
    if (view != nullptr) {
      in_view = view->NewsSince(held, slots);
      slots = in_view;
    }

    codec::Encoder encoder(rules_version_ > held ? std::optional(paths_.rules()) : std::nullopt);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (i + kPrefetchDistance < slots.size()) {
        paths_.Prefetch(slots[i + kPrefetchDistance]);
        if (view != nullptr) PrefetchIdentity(world, slots[i + kPrefetchDistance]);
      }
      const Slot slot = slots[i];
      if (view != nullptr ? !view->Shows(slot) : paths_.IsEmpty(slot)) {
        encoder.Add({.slot = slot, .motion = codec::Motion::kRemoved});
        continue;
      }
      codec::Update update = paths_.UpdateOf(slot, tick_);
      if (arrivals_.IsAfter(slot, held, version_) || (view != nullptr && view->CrossedSince(held, slot)))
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
  std::vector<Slot> searched_;  // The slots changed since `searched_since_`.
  Version searched_since_ = kNoVersion;
  // By view, and by the version that they start from.
  std::map<const View*, std::map<Version, std::shared_ptr<const Packet>>> packets_;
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

std::shared_ptr<View> Publisher::OpenView(const ViewFilter& filter, const World& world) {
  std::erase_if(views_, [](const std::weak_ptr<View>& view) { return view.expired(); });
  for (const std::weak_ptr<View>& open : views_) {
    if (std::shared_ptr<View> view = open.lock(); view && view->filter() == filter) return view;
  }
  auto view = std::make_shared<View>(filter, world.slot_count());
  views_.push_back(view);
  return view;
}

std::shared_ptr<const Packet> Publisher::Since(Version held, const World& world, View* view) {
  return parts_->Since(held, world, view);
}

}  // namespace carom::replication
