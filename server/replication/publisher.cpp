// Every viewer holds the same published path for a particle, whenever it joined and however seldom it
// is sent a frame. One expiry therefore serves them all.
#include "server/replication/publisher.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "server/core/base/assert.h"
#include "server/core/physics/execution/parallel.h"
#include "server/replication/path_table.h"
#include "server/replication/slot_index.h"

namespace carom::replication {
namespace {

using physics::Slot;
using physics::World;

// Viewers at one rate hold the same version, so there are few. Past this, a packet is not kept.
constexpr std::size_t kMaxSharedPackets = 32;

// Enough for a minute of a steady emitter.
constexpr std::size_t kMaxNewIds = 4096;

// What one thread takes at a time.
constexpr std::size_t kReviewsPerRun = 2048;

// A change to every particle should not leave every list that long for good.
void ReleaseSpare(std::vector<Slot>& slots) {
  constexpr std::size_t kAlwaysKept = 4096;
  if (slots.capacity() > 8 * slots.size() + kAlwaysKept) slots.shrink_to_fit();
}

}  // namespace

class Publisher::Parts {
 public:
  Parts(World& world, double precision, Version first_version, Slot slots) {
    publication_.world_ = &world;
    publication_.first_version_ = first_version;
    publication_.version_ = first_version - 1;
    if (slots < world.slot_count()) {
      publication_.Reserve(world.slot_count());
      expiries_.Reserve(world.slot_count());
    }
    Update(world, precision, slots);
  }

  void Update(World& world, double precision, Slot more_slots) {
    CAROM_ASSERT(precision >= kMinPrecision && precision <= kMaxPrecision &&
                 world.tick() >= publication_.tick_);
    publication_.world_ = &world;
    const Slot old_count = publication_.slot_count();
    is_complete_ = is_complete_ || world.slot_count() - old_count <= more_slots;
    const Slot count = is_complete_ ? world.slot_count() : old_count + more_slots;
    publication_.Resize(count);
    expiries_.Resize(count);
    world.TakeChangedSlots(candidates_);
    published_.clear();

    const bool bodies_changed = body_revision_ != world.body_revision();
    if (bodies_changed) publication_.identities_version_ = publication_.version_ + 1;
    const bool new_rules = publication_.paths_.SetRules(world.flight(), world.tick_rate(), precision);
    if (new_rules) publication_.rules_version_ = publication_.version_ + 1;
    if (new_rules || world.tick() - publication_.tick_ > kMaxAge) {
      AddCandidates(0, count);
      ReviewCandidates(world, /*may_keep=*/false);
    } else {
      AddCandidates(old_count, count);
      ReviewCandidates(world, /*may_keep=*/true);
      const auto changed = static_cast<std::ptrdiff_t>(published_.size());
      expiries_.TakeDue(world.tick(), candidates_);
      ReviewCandidates(world, /*may_keep=*/true);
      std::inplace_merge(published_.begin(), published_.begin() + changed, published_.end());
      published_.erase(std::unique(published_.begin(), published_.end()), published_.end());
    }

    CAROM_ASSERT(std::ranges::adjacent_find(published_, std::greater_equal()) == published_.end());
    CAROM_ASSERT(published_.empty() || published_.back() < count);
    candidates_.clear();
    ReleaseSpare(candidates_);
    if (first_unseen_id_ != world.next_particle_id()) NoteNewIds();
    first_unseen_id_ = world.next_particle_id();
    body_revision_ = world.body_revision();
    if (!new_rules && !bodies_changed && published_.empty() && count == old_count &&
        world.tick() == publication_.tick_)
      return;
    ++publication_.version_;
    publication_.tick_ = world.tick();
    ReleaseSpare(published_);
    if (!publication_.latest_) publication_.latest_.emplace();
    publication_.latest_->swap(published_);
    publication_.ForgetSearch();
    packets_.clear();
  }

  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] const Publication& publication() const { return publication_; }

  std::shared_ptr<const Packet> Since(Version held, View* view) {
    CAROM_ASSERT(is_complete_);
    if (publication_.NeedsKeyframe(held, view)) held = kNoVersion;
    auto& shared = packets_[view];
    if (const auto found = shared.find(held); found != shared.end()) return found->second;
    auto packet = std::make_shared<const Packet>(publication_.Since(held, view, Threads::kAll));
    if (shared.size() < kMaxSharedPackets) shared.emplace(held, packet);
    return packet;
  }

  // An earlier view may have had this address.
  void ForgetPacketsOf(const View* view) { packets_.erase(view); }

 private:
  // Replaces the candidates from `first` on with every slot from there up to `end`.
  void AddCandidates(Slot first, Slot end) {
    const auto kept = std::ranges::lower_bound(candidates_, first) - candidates_.begin();
    candidates_.resize(static_cast<std::size_t>(kept) + (end - first));
    std::iota(candidates_.begin() + kept, candidates_.end(), first);
  }

  // Reviews each candidate, and appends the slots that it changes to `published_`, in ascending order.
  void ReviewCandidates(const World& world, bool may_keep) {
    if (candidates_.size() <= kReviewsPerRun)
      return ReviewSome(world, candidates_, may_keep, published_, nullptr);
    struct ReviewedRun {
      std::vector<Slot> changed;
      std::vector<Slot> deferred;
    };
    // No two runs share a page of slots.
    const auto page_start = [&](std::size_t index) {
      if (index == candidates_.size()) return candidates_.end();
      return std::ranges::lower_bound(candidates_, candidates_[index] / kSlotsPerPage * kSlotsPerPage);
    };
    std::vector<ReviewedRun> runs(physics::RunCount(candidates_.size(), kReviewsPerRun));
    physics::InRuns(
        candidates_.size(), kReviewsPerRun, [&](std::size_t index, std::size_t first, std::size_t last) {
          ReviewedRun run;
          ReviewSome(world, {page_start(first), page_start(last)}, may_keep, run.changed, &run.deferred);
          runs[index] = std::move(run);
        });
    for (ReviewedRun& run : runs) {
      const auto in_order = std::ssize(run.changed);
      ReviewSome(world, run.deferred, may_keep, run.changed, nullptr);
      std::inplace_merge(run.changed.begin(), run.changed.begin() + in_order, run.changed.end());
      published_.insert(published_.end(), run.changed.begin(), run.changed.end());
    }
  }

  // Brings the slots' published paths and expiries up to date. With `deferred`, leaves to the caller the
  // slots for which the table would have to grow.
  void ReviewSome(const World& world, std::span<const Slot> slots, bool may_keep, std::vector<Slot>& changed,
                  std::vector<Slot>* deferred) {
    PathTable& paths = publication_.paths_;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (i + kPrefetchDistance < slots.size()) Prefetch(world, slots[i + kPrefetchDistance]);
      const Slot slot = slots[i];
      bool has_changed = false;
      if (!world.IsOccupied(slot)) {
        has_changed = !paths.IsEmpty(slot);
        paths.Remove(slot);
        expiries_.Set(slot, kNever);
      } else if (const TruePath actual = TruePathOf(world, slot);
                 deferred && !paths.HasRoomFor(slot, actual)) {
        deferred->push_back(slot);
      } else {
        has_changed = Review(world, slot, actual, may_keep);
      }
      if (!has_changed) continue;
      publication_.changes_.Set(slot, publication_.version_ + 1);
      changed.push_back(slot);
    }
  }

  void Prefetch(const World& world, Slot slot) const {
    world.Prefetch(slot);
    publication_.paths_.Prefetch(slot);
    publication_.changes_.Prefetch(slot);
    expiries_.Prefetch(slot);
  }

  // Returns whether it has published a new path.
  bool Review(const World& world, Slot slot, const TruePath& actual, bool may_keep) {
    const bool is_new = world.next_particle_id() != first_unseen_id_ && world.IdOf(slot) >= first_unseen_id_;
    PathTable& paths = publication_.paths_;
    const bool is_other =
        body_revision_ != world.body_revision() && world.MayHaveNewBody(slot, body_revision_);
    if (is_new || is_other || !may_keep) paths.Remove(slot);
    Expiry expiry = kNever;
    const bool is_accurate = paths.IsStillAccurate(slot, actual, world.tick(), expiry);
    expiries_.Set(slot, is_accurate ? expiry : paths.Publish(slot, actual, world.tick()));
    return !is_accurate;
  }

  void NoteNewIds() {
    auto& new_ids = publication_.new_ids_;
    new_ids.push_back({publication_.version_ + 1, first_unseen_id_});
    if (new_ids.size() <= kMaxNewIds) return;
    // A viewer from so long ago is told again of some particles that it knows.
    new_ids[1].first_id = new_ids[0].first_id;
    new_ids.pop_front();
  }

  Publication publication_;
  bool is_complete_ = false;
  physics::ParticleId first_unseen_id_{};
  std::uint64_t body_revision_ = 0;
  SlotTimers expiries_;
  std::vector<Slot> candidates_;
  std::vector<Slot> published_;
  // By view, and by the version that they start from.
  std::map<const View*, std::map<Version, std::shared_ptr<const Packet>>> packets_;
};

Publisher::Publisher(World& world, double precision, Slot slots)
    : parts_(std::make_unique<Parts>(world, precision, kNoVersion + 1, slots)) {}
Publisher::Publisher(Publisher&& other) noexcept = default;
Publisher& Publisher::operator=(Publisher&& other) noexcept = default;
Publisher::~Publisher() = default;

void Publisher::Update(World& world, double precision) { parts_->Update(world, precision, 0); }

void Publisher::Restart(World& world, double precision, Slot slots) {
  parts_ = std::make_unique<Parts>(world, precision, version() + 1, slots);
}

void Publisher::Extend(World& world, double precision, Slot slots) {
  parts_->Update(world, precision, slots);
}

bool Publisher::is_complete() const { return parts_->is_complete(); }

const Publication& Publisher::publication() const { return parts_->publication(); }

std::shared_ptr<View> Publisher::OpenView(const ViewFilter& filter) {
  std::erase_if(views_, [](const std::weak_ptr<View>& view) { return view.expired(); });
  for (const std::weak_ptr<View>& open : views_) {
    if (std::shared_ptr<View> view = open.lock(); view && view->filter() == filter) return view;
  }
  auto view = std::make_shared<View>(filter);
  parts_->ForgetPacketsOf(view.get());
  views_.push_back(view);
  return view;
}

std::shared_ptr<const Packet> Publisher::Since(Version held, View* view) { return parts_->Since(held, view); }

}  // namespace carom::replication
