// Every viewer holds the same published path for a particle, whenever it joined and however seldom it
// is sent a frame. One expiry therefore serves them all, and a frame is just the slots whose stamp is
// later than the viewer's version. A view narrows those to the slots that it shows, and adds those that have
// entered or left it.
#include "server/replication/publisher.h"

#include <algorithm>
#include <cassert>
#include <deque>
#include <map>
#include <numeric>
#include <span>

#include "proto/codec/encoder.h"
#include "server/physics/parallel.h"
#include "server/replication/path_table.h"
#include "server/replication/slot_index.h"

namespace carom::replication {
namespace {

using physics::Slot;
using physics::World;

// Viewers at one rate hold the same version, so there are few. Past this, a packet is not kept.
constexpr std::size_t kMaxSharedPackets = 32;

// A minute of a steady emitter.
constexpr std::size_t kMaxArrivals = 4096;

// What one thread takes at a time. Each run of the encoder ends a chunk, and so costs a message.
constexpr std::size_t kReviewsPerRun = 2048;
constexpr std::size_t kUpdatesPerRun = 16384;
constexpr std::size_t kKeyframeSlotsPerRun = 65536;

// Calls add(encoder, first, last) for about equal runs of `count` items, on all threads.
template <class Add>
std::vector<std::string> EncodeInRuns(const std::optional<codec::Rules>& rules, std::size_t count,
                                      std::size_t most_in_run, const Add& add) {
  std::vector<std::vector<std::string>> runs(std::max<std::size_t>(physics::RunCount(count, most_in_run), 1));
  physics::InParallel(runs.size(), [&](std::size_t run) {
    codec::Encoder encoder(run == 0 ? rules : std::nullopt);
    add(encoder, count * run / runs.size(), count * (run + 1) / runs.size());
    runs[run] = std::move(encoder).Finish();
  });
  std::vector<std::string> chunks = std::move(runs.front());
  for (std::vector<std::string>& run : std::span(runs).subspan(1)) {
    if (chunks.back().empty()) chunks.pop_back();
    std::ranges::move(run, std::back_inserter(chunks));
  }
  if (chunks.size() > 1 && chunks.back().empty()) chunks.pop_back();
  return chunks;
}

// A change to every particle should not leave every list that long for good.
void ReleaseSpare(std::vector<Slot>& slots) {
  constexpr std::size_t kAlwaysKept = 4096;
  if (slots.capacity() > 8 * slots.size() + kAlwaysKept) slots.shrink_to_fit();
}

codec::Identity IdentityOf(const World& world, Slot slot) {
  const physics::Body body = world.BodyOf(slot);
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
    published_.clear();

    const bool new_rules = paths_.SetRules(world.flight(), world.tick_rate(), precision);
    if (new_rules) rules_version_ = version_ + 1;
    if (new_rules || world.tick() - tick_ > kMaxAge) {
      candidates_.resize(world.slot_count());
      std::iota(candidates_.begin(), candidates_.end(), 0);
      ReviewCandidates(world, /*may_keep=*/false);
    } else {
      ReviewCandidates(world, /*may_keep=*/true);
      const auto changed = static_cast<std::ptrdiff_t>(published_.size());
      expiries_.TakeDue(world.tick(), candidates_);
      ReviewCandidates(world, /*may_keep=*/true);
      std::inplace_merge(published_.begin(), published_.begin() + changed, published_.end());
      published_.erase(std::unique(published_.begin(), published_.end()), published_.end());
    }

    candidates_.clear();
    ReleaseSpare(candidates_);
    if (first_unseen_id_ != world.next_particle_id()) NoteArrivals();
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
    expiries_.Resize(slot_count);
  }

  // Appends those that it changes to `published_`, in ascending order.
  void ReviewCandidates(const World& world, bool may_keep) {
    if (candidates_.size() <= kReviewsPerRun)
      return ReviewSome(world, candidates_, may_keep, published_, nullptr);
    struct Run {
      std::vector<Slot> changed;
      std::vector<Slot> put_off;
    };
    // No two runs share a page of slots.
    const auto page_start = [&](std::size_t index) {
      if (index == candidates_.size()) return candidates_.end();
      return std::ranges::lower_bound(candidates_, candidates_[index] / kSlotsPerPage * kSlotsPerPage);
    };
    std::vector<Run> runs(physics::RunCount(candidates_.size(), kReviewsPerRun));
    physics::InRuns(
        candidates_.size(), kReviewsPerRun, [&](std::size_t index, std::size_t first, std::size_t last) {
          Run run;
          ReviewSome(world, {page_start(first), page_start(last)}, may_keep, run.changed, &run.put_off);
          runs[index] = std::move(run);
        });
    for (Run& run : runs) {
      const auto in_order = std::ssize(run.changed);
      ReviewSome(world, run.put_off, may_keep, run.changed, nullptr);
      std::inplace_merge(run.changed.begin(), run.changed.begin() + in_order, run.changed.end());
      published_.insert(published_.end(), run.changed.begin(), run.changed.end());
    }
  }

  // Brings their published paths and expiries up to date. With `put_off`, it leaves to the caller those for
  // which the table would have to grow.
  void ReviewSome(const World& world, std::span<const Slot> slots, bool may_keep, std::vector<Slot>& changed,
                  std::vector<Slot>* put_off) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (i + kPrefetchDistance < slots.size()) Prefetch(world, slots[i + kPrefetchDistance]);
      const Slot slot = slots[i];
      bool has_changed = false;
      if (!world.IsOccupied(slot)) {
        has_changed = !paths_.IsEmpty(slot);
        paths_.Remove(slot);
        expiries_.Set(slot, kNever);
      } else if (const Course course = CourseOf(world, slot); put_off && !paths_.HasRoomFor(slot, course)) {
        put_off->push_back(slot);
      } else {
        has_changed = Review(world, slot, course, may_keep);
      }
      if (!has_changed) continue;
      changes_.Set(slot, version_ + 1);
      changed.push_back(slot);
    }
  }

  void Prefetch(const World& world, Slot slot) const {
    world.Prefetch(slot);
    paths_.Prefetch(slot);
    changes_.Prefetch(slot);
    expiries_.Prefetch(slot);
  }

  // Returns whether it has published a new path.
  bool Review(const World& world, Slot slot, const Course& course, bool may_keep) {
    const bool arrived = world.next_particle_id() != first_unseen_id_ && world.IdOf(slot) >= first_unseen_id_;
    if (arrived || !may_keep) paths_.Remove(slot);
    Expiry expiry = kNever;
    const bool serves = paths_.StillServes(slot, course, world.tick(), expiry);
    expiries_.Set(slot, serves ? expiry : paths_.Publish(slot, course, world.tick()));
    return !serves;
  }

  void NoteArrivals() {
    arrivals_.push_back({version_ + 1, first_unseen_id_});
    if (arrivals_.size() <= kMaxArrivals) return;
    // A viewer from so long ago is told again of some particles that it knows.
    arrivals_[1].first_id = arrivals_[0].first_id;
    arrivals_.pop_front();
  }

  // The lowest id that is new to a viewer, if any is.
  [[nodiscard]] std::optional<physics::ParticleId> FirstUnknownTo(Version held) const {
    const auto next = std::ranges::upper_bound(arrivals_, held, {}, &Arrivals::version);
    return next == arrivals_.end() ? std::nullopt : std::optional(next->first_id);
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
    const auto add = [&](codec::Encoder& encoder, std::size_t first, std::size_t last) {
      for (auto slot = static_cast<Slot>(first); slot < last; ++slot) {
        if (view != nullptr ? !view->Shows(slot) : paths_.IsEmpty(slot)) continue;
        codec::Update update = paths_.UpdateOf(slot, tick_);
        update.identity = IdentityOf(world, slot);
        encoder.Add(update);
      }
    };
    return EncodeInRuns(paths_.rules(), world.slot_count(), kKeyframeSlotsPerRun, add);
  }

  std::vector<std::string> EncodeChanges(Version held, const World& world, const View* view) {
    std::span<const Slot> slots = ChangedSince(held);
    std::vector<Slot> in_view;
    if (view != nullptr) {
      in_view = view->NewsSince(held, slots);
      slots = in_view;
    }

    return EncodeInRuns(rules_version_ > held ? std::optional(paths_.rules()) : std::nullopt, slots.size(),
                        kUpdatesPerRun, [&](codec::Encoder& encoder, std::size_t first, std::size_t last) {
                          AddChanges(slots.subspan(first, last - first), held, world, view, encoder);
                        });
  }

  void AddChanges(std::span<const Slot> slots, Version held, const World& world, const View* view,
                  codec::Encoder& encoder) const {
    const std::optional<physics::ParticleId> first_unknown = FirstUnknownTo(held);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (i + kPrefetchDistance < slots.size()) {
        paths_.Prefetch(slots[i + kPrefetchDistance]);
        if (view != nullptr || first_unknown) world.Prefetch(slots[i + kPrefetchDistance]);
      }
      const Slot slot = slots[i];
      if (view != nullptr ? !view->Shows(slot) : paths_.IsEmpty(slot)) {
        encoder.Add({.slot = slot, .motion = codec::Motion::kRemoved});
        continue;
      }
      codec::Update update = paths_.UpdateOf(slot, tick_);
      if ((first_unknown && world.IdOf(slot) >= *first_unknown) ||
          (view != nullptr && view->CrossedSince(held, slot)))
        update.identity = IdentityOf(world, slot);
      encoder.Add(update);
    }
  }

  Version first_version_;
  Version version_;
  Version rules_version_ = kNoVersion;
  physics::Tick tick_ = 0;
  physics::ParticleId first_unseen_id_{};

  PathTable paths_;
  Stamps changes_;  // When each slot's path was last published or removed.
  Schedule expiries_;

  // Ids rise, so a version and an id tell which particles first appeared then.
  struct Arrivals {
    Version version;
    physics::ParticleId first_id;
  };
  std::deque<Arrivals> arrivals_;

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
