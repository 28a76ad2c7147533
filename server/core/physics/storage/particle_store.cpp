#include "server/core/physics/storage/particle_store.h"

#include <atomic>
#include <bit>
#include <span>
#include <utility>

#include "server/core/base/assert.h"
#include "server/core/base/large_vector.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/storage/find_equal.h"
#include "server/core/physics/storage/particle_capture.h"

namespace carom::physics {
namespace {

// Some tens of microseconds of searching.
constexpr std::size_t kSlotsPerSearch = std::size_t{1} << 17;
constexpr std::size_t kSlotsPerMeasure = 4096;

// A large store takes its pages in slabs of three huge pages, since due particles are far apart in memory.
struct alignas(kHugePage) Slab {
  static constexpr std::size_t kPages = 3 * kHugePage / sizeof(ParticleStore::Page);
  std::array<ParticleStore::Page, kPages> pages;
};
static_assert(sizeof(Slab) == sizeof(Slab::pages));

std::shared_ptr<ParticleStore::Page> NewPage(const ParticleStore::Pages& pages) {
  // With the count of its owners in the same block, a page would just overflow one of malloc's sizes.
  if (pages.size() < 2 * Slab::kPages) return std::make_unique<ParticleStore::Page>();
  if (pages.size() % Slab::kPages != 0) return {pages.back(), pages.back().get() + 1};
  const auto slab = std::make_shared<LargeVector<Slab>>(1);
  return {slab, slab->front().pages.data()};
}

}  // namespace

Slot ParticleStore::Add(Particle particle) {
  const Tick due = particle.path.tick;
  const Slot added = free_slots_.empty() ? Grow() : free_slots_.back();
  Put(added, std::move(particle), due);
  if (!free_slots_.empty()) {
    if (undo_log_.is_open()) reused_slots_.push_back(free_slots_.back());
    free_slots_.pop_back();
  }
  ids_.Compact(size_, [&](Slot slot, ParticleId id) { return Read(slot).id == id; });
  return added;
}

void ParticleStore::Append(Particle particle, Tick due) {
  const Slot slot = Grow();
  if (particle.id != ParticleId{}) Put(slot, std::move(particle), due);
}

void ParticleStore::FinishRestoring(std::vector<Slot> free_slots) {
  free_slots_ = std::move(free_slots);
  ids_.Sort();
}

Slot ParticleStore::Grow() {
  if (slot_count_ % kPageSize == 0) {
    pages_.push_back(NewPage(pages_));
    FitListsToPages();
  }
  return slot_count_++;
}

void ParticleStore::FitListsToPages() {
  due_.resize(pages_.size() * kPageSize);
  groups_.resize(due_.size(), kEmpty);
  changed_.resize(due_.size() / 64);
  undo_log_.Resize(due_.size());
}

void ParticleStore::SetGroup(Slot slot, Group group) {
  if (const Group before = std::exchange(groups_[slot], group); before != kEmpty) {
    --size_;
    if (--group_sizes_[before] == 0) std::erase(present_groups_, before);
  }
  if (group == kEmpty) return;
  ++size_;
  if (group_sizes_[group]++ == 0)
    present_groups_.insert(std::ranges::lower_bound(present_groups_, group), group);
}

void ParticleStore::Put(Slot slot, Particle particle, Tick due) {
  CAROM_ASSERT(!IsOccupied(slot) && particle.id != ParticleId{});
  // The slot is fetched first, since saving it for the undo log may throw.
  Particle& place = (*this)[slot];
  ids_.Add(particle.id, slot);
  particle.body.traits = traits_->Share(*particle.body.traits);
  SetGroup(slot, particle.body.group);
  place = std::move(particle);
  SetDue(slot, due);
  MarkChanged(slot);
}

void ParticleStore::Remove(Slot slot) {
  CAROM_ASSERT(IsOccupied(slot) && !undo_log_.is_open());
  Particle& particle = (*this)[slot];
  traits_->Release(std::exchange(particle.body.traits, &kPlainTraits));
  SetGroup(slot, kEmpty);
  particle.id = {};
  particle.extras = {};
  free_slots_.push_back(slot);
  MarkChanged(slot);
}

void ParticleStore::SetBody(Slot slot, const Body& body) {
  CAROM_ASSERT(IsOccupied(slot) && !undo_log_.is_open());
  Particle& particle = (*this)[slot];
  const Traits* before = particle.body.traits;
  particle.body = Stored(body, *traits_->Share({body.material, before->expiry}));
  traits_->Release(before);
  SetGroup(slot, body.group);
}

void ParticleStore::BeginChanges() {
  CAROM_ASSERT(size_ + free_slots_.size() == slot_count_);
  undo_log_.Open();
  reused_slots_.clear();
  other_slot_count_ = slot_count_;
}

void ParticleStore::ToggleChanges(bool hide) {
  CAROM_ASSERT(undo_log_.is_open());
  undo_log_.ForEach([&](UndoLog::Entry& entry) {
    const Slot slot = entry.slot;
    Particle& particle = (*this)[slot];
    std::swap(particle.path, entry.path);
    std::swap(particle.segment, entry.segment);
    std::swap(particle.id, entry.id);
    std::swap(particle.spin, entry.spin);
    // The solver holds the address of the tick's extras, so the pointers change places and not the values.
    std::swap(particle.extras, entry.extras);
    std::swap(due_[slot], entry.due);
    SetGroup(slot, particle.id == ParticleId{} ? kEmpty : particle.body.group);
    if (IsMarked(slot) != entry.is_marked) {
      changed_[slot / 64] ^= std::uint64_t{1} << (slot % 64);
      entry.is_marked = !entry.is_marked;
    }
  });
  std::swap(slot_count_, other_slot_count_);
  if (hide) {
    free_slots_.insert(free_slots_.end(), reused_slots_.rbegin(), reused_slots_.rend());
  } else {
    free_slots_.resize(free_slots_.size() - reused_slots_.size());
  }
}

void ParticleStore::DiscardChanges(ParticleId first_new_id) {
  CAROM_ASSERT(undo_log_.is_open() && size_ + free_slots_.size() == slot_count_);
  undo_log_.ForEach([&](const UndoLog::Entry& entry) {
    if (entry.id >= first_new_id)
      traits_->Release(std::exchange((*this)[entry.slot].body.traits, &kPlainTraits));
  });
  undo_log_.Close();
  ids_.ForgetFrom(first_new_id);
  pages_.resize(RunCount(slot_count_, kPageSize));
  FitListsToPages();
}

std::size_t ParticleStore::MeasureExtras() const {
  std::atomic<std::size_t> total = 0;
  InRuns(slot_count_, kSlotsPerMeasure, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    std::size_t bytes = 0;
    for (auto slot = static_cast<Slot>(first); slot < last; ++slot) {
      if (const Boxed<ParticleExtras>& extras = Read(slot).extras) bytes += extras->Bytes();
    }
    total += bytes;
  });
  return total;
}

std::shared_ptr<ParticleCapture> ParticleStore::BeginCapture() {
  ForgetEndedCaptures();
  return captures_.emplace_back(std::make_shared<ParticleCapture>(pages_, traits_, slot_count_));
}

void ParticleStore::ForgetEndedCaptures() {
  std::erase_if(captures_, [](const auto& capture) { return capture->has_ended(); });
}

void ParticleStore::Preserve(Slot slot) {
  for (const auto& capture : captures_) capture->Preserve(slot);
}

std::optional<Slot> ParticleStore::Find(ParticleId id) const {
  const std::optional<Slot> slot = ids_.Find(id);
  return slot && Read(*slot).id == id ? slot : std::nullopt;
}

void ParticleStore::FindDue(Tick tick, std::vector<Slot>& slots) const {
  const auto find = [&](std::size_t first, std::size_t last, std::vector<Slot>& found) {
    FindEqual(std::span(due_).first(last), first, static_cast<std::uint16_t>(tick), found);
  };
  if (slot_count_ <= kSlotsPerSearch) return find(0, slot_count_, slots);
  std::vector<std::vector<Slot>> runs(RunCount(slot_count_, kSlotsPerSearch));
  InRuns(slot_count_, kSlotsPerSearch, [&](std::size_t run, std::size_t first, std::size_t last) {
    std::vector<Slot> found;
    find(first, last, found);
    runs[run] = std::move(found);
  });
  slots.clear();
  for (const std::vector<Slot>& run : runs) slots.insert(slots.end(), run.begin(), run.end());
}

void ParticleStore::TakeChanged(std::vector<Slot>& slots) {
  slots.clear();
  for (std::size_t word = 0; word < changed_.size(); ++word) {
    for (std::uint64_t& bits = changed_[word]; bits != 0; bits &= bits - 1) {
      slots.push_back(static_cast<Slot>(word * 64 + std::countr_zero(bits)));
    }
  }
}

}  // namespace carom::physics
