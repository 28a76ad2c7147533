#include "server/physics/particle_store.h"

#include <bit>
#include <span>
#include <utility>

#include "server/geometry/large_vector.h"
#include "server/physics/find_equal.h"
#include "server/physics/parallel.h"
#include "server/physics/particle_capture.h"

namespace carom::physics {
namespace {

// Some tens of microseconds.
constexpr std::size_t kSlotsPerSearch = std::size_t{1} << 17;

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

void ParticleStore::Add(Particle particle) {
  if (free_slots_.empty()) free_slots_.push_back(Grow());
  const Tick due = particle.path.tick;
  Put(free_slots_.back(), std::move(particle), due);
  free_slots_.pop_back();
  ids_.Tidy(size_, [&](Slot slot, ParticleId id) { return Read(slot).id == id; });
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
    due_.resize(due_.size() + kPageSize);
    groups_.resize(due_.size(), kEmpty);
    changed_.resize(due_.size() / 64);
  }
  return slot_count_++;
}

void ParticleStore::Put(Slot slot, Particle particle, Tick due) {
  ids_.Add(particle.id, slot);
  ++size_;
  particle.body.traits = traits_->Share(*particle.body.traits);
  groups_[slot] = particle.body.group;
  ++group_sizes_[particle.body.group];
  (*this)[slot] = std::move(particle);
  SetDue(slot, due);
  MarkChanged(slot);
}

void ParticleStore::Remove(Slot slot) {
  Particle& particle = (*this)[slot];
  traits_->Release(std::exchange(particle.body.traits, &kPlainTraits));
  --size_;
  --group_sizes_[groups_[slot]];
  groups_[slot] = kEmpty;
  particle.id = {};
  particle.ties = {};
  free_slots_.push_back(slot);
  MarkChanged(slot);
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
