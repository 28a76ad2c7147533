// The particles of a world, by slot and by id, and when each is next due.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/core/physics/model/particle.h"
#include "server/core/physics/storage/id_index.h"
#include "server/core/physics/storage/undo_log.h"

namespace carom::physics {

class ParticleCapture;

class ParticleStore {
 public:
  // Growing by pages never copies the particles, nor holds twice their memory.
  static constexpr Slot kPageSize = 256;
  using Page = std::array<Particle, kPageSize>;
  using Pages = std::vector<std::shared_ptr<Page>>;
  [[nodiscard]] static const Particle& At(const Pages& pages, Slot slot) {
    return (*pages[slot / kPageSize])[slot % kPageSize];
  }

  // The particle's id must be the highest yet. It is due at the tick where its path starts. Add and Append
  // both keep a copy of the particle's traits.
  Slot Add(Particle particle);
  // For restoring a store: adds a slot at the end, which may be empty.
  void Append(Particle particle, Tick due);
  // Must follow the last Append. Takes the empty slots, of which the last is used first.
  void FinishRestoring(std::vector<Slot> free_slots);
  [[nodiscard]] const std::vector<Slot>& free_slots() const { return free_slots_; }
  void Remove(Slot slot);
  // Keeps the particle's expiry.
  void SetBody(Slot slot, const Body& body);

  // The one way to change a particle or its extras. The reference must not be kept past the tick or command.
  [[nodiscard]] Particle& operator[](Slot slot) {
    if (!captures_.empty()) [[unlikely]]
      Preserve(slot);
    Particle& particle = (*pages_[slot / kPageSize])[slot % kPageSize];
    if (undo_log_.Lacks(slot)) undo_log_.Save(slot, particle, due_[slot], IsMarked(slot));
    return particle;
  }
  [[nodiscard]] const Particle& operator[](Slot slot) const { return Read(slot); }
  // Unlike the operator that allows changes, Read never makes a capture or the undo log copy the particle.
  [[nodiscard]] const Particle& Read(Slot slot) const { return At(pages_, slot); }

  // Until the capture ends, it gets a copy of each particle that is about to be changed.
  [[nodiscard]] std::shared_ptr<ParticleCapture> BeginCapture();
  void ForgetEndedCaptures();

  // Changes that can be taken back, as TickUndo does. Until they are committed, no particle may be removed.
  void BeginChanges();
  // Call it before the changes begin or go on, on the thread that leads them.
  void PrepareThreads() { undo_log_.MakeRoomForThreads(); }
  void CommitChanges() { undo_log_.Close(); }
  // Hides the changes, or shows them again. While they are hidden, the store may only be read, captured, and
  // asked for its changed slots.
  void ToggleChanges(bool hide);
  // Drops the changes, which must be hidden. `first_new_id` is the first id that they gave, if they gave any.
  void DiscardChanges(ParticleId first_new_id);
  void ReleaseUndoLog() { undo_log_.Release(); }

  // The memory that the particles' extras take. Takes time in proportion to the slots.
  [[nodiscard]] std::size_t MeasureExtras() const;

  void Prefetch(Slot slot) const { FetchAll(Read(slot)); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Slot slot_count() const { return slot_count_; }
  [[nodiscard]] bool IsOccupied(Slot slot) const { return groups_[slot] != kEmpty; }
  // The particle's group, without reading the particle itself.
  [[nodiscard]] Group GroupOf(Slot slot) const { return groups_[slot]; }
  [[nodiscard]] std::size_t CountIn(Group group) const { return group_sizes_[group]; }
  // Those that have a particle, in ascending order.
  [[nodiscard]] std::span<const Group> present_groups() const { return present_groups_; }
  [[nodiscard]] std::optional<Slot> Find(ParticleId id) const;

  // Threads may do this for different slots at once.
  void SetDue(Slot slot, Tick tick) { due_[slot] = static_cast<std::uint16_t>(tick); }

  // Replaces `slots` with those that are due at `tick`, in ascending order. Only the low bits of ticks are
  // compared, so that the search reads two bytes a particle: now and then it names a slot too many.
  void FindDue(Tick tick, std::vector<Slot>& slots) const;

  void MarkChanged(Slot slot) { changed_[slot / 64] |= std::uint64_t{1} << (slot % 64); }
  void TakeChanged(std::vector<Slot>& slots);

 private:
  static constexpr Group kEmpty = kMaxGroups;

  [[gnu::cold]] void Preserve(Slot slot);
  [[nodiscard]] bool IsMarked(Slot slot) const { return (changed_[slot / 64] >> (slot % 64) & 1) != 0; }
  Slot Grow();
  void FitListsToPages();
  void SetGroup(Slot slot, Group group);
  void Put(Slot slot, Particle particle, Tick due);

  Pages pages_;
  std::shared_ptr<TraitTable> traits_ = std::make_shared<TraitTable>();
  std::vector<std::shared_ptr<ParticleCapture>> captures_;
  std::vector<std::uint16_t> due_;
  std::vector<Group> groups_;
  std::array<std::size_t, kMaxGroups> group_sizes_{};
  std::vector<Group> present_groups_;
  std::vector<std::uint64_t> changed_;
  std::vector<Slot> free_slots_;
  IdIndex ids_;
  std::size_t size_ = 0;
  Slot slot_count_ = 0;

  UndoLog undo_log_;
  std::vector<Slot> reused_slots_;  // Those that the changes took from `free_slots_`, in that order.
  // The slot count without the changes or, while they are hidden, with them.
  Slot other_slot_count_ = 0;
};

}  // namespace carom::physics
