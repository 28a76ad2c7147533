// All that a publisher has published, from which packets are made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/replication/path_table.h"
#include "server/replication/slot_index.h"
#include "server/replication/view.h"

namespace carom::codec {
class Encoder;
}

namespace carom::replication {

// Counts the states that have been published. Commands can raise it while the tick stands still.
using Version = std::uint64_t;

// What a viewer holds before its first frame.
inline constexpr Version kNoVersion = 0;

// Takes a viewer from one version to a later one.
struct Packet {
  Version version = kNoVersion;  // What the viewer holds afterwards.
  physics::Tick tick = 0;
  bool keyframe = false;
  // One for each Frame message, in order: at least one, each under kChunkBytes.
  std::vector<std::string> chunks;
};

// What only a command changes of a particle.
struct Identity {
  physics::ParticleId id{};
  double radius = 0;
  physics::Color color = physics::kNoColor;
  physics::Group group = 0;
};

// Whether an encoding may use the other threads of its oneTBB arena, which ticks need too.
enum class Threads : std::uint8_t { kOne, kAll };

// For one thread at a time. A Publisher or a PublicationCopy fills it. A publisher's own reads identities
// from the world, which must not have changed since the latest update. A copy needs no world.
class Publication {
 public:
  [[nodiscard]] Version version() const { return version_; }
  [[nodiscard]] physics::Tick tick() const { return tick_; }
  [[nodiscard]] physics::Slot slot_count() const { return paths_.slot_count(); }
  [[nodiscard]] const PathTable& paths() const { return paths_; }
  // The slot must not be empty.
  [[nodiscard]] Identity IdentityOf(physics::Slot slot) const;
  void PrefetchIdentity(physics::Slot slot) const;
  // The memory that a copy takes.
  [[nodiscard]] std::size_t bytes() const;

  // Whether Since would return a keyframe.
  [[nodiscard]] bool NeedsKeyframe(Version held, const View* view) const;
  // Everything that a viewer holding version `held` lacks, of the particles in its view or of all. Brings the
  // view up to date. A view may go back and forth between a publication and its copy, as long as its version
  // does not fall.
  [[nodiscard]] Packet Since(Version held, View* view, Threads threads);

 private:
  friend class Publisher;
  friend class PublicationCopy;

  // Ids rise, so a version and an id tell which particles first appeared then.
  struct NewIds {
    Version version;
    physics::ParticleId first_id;
  };

  void Reserve(physics::Slot slot_count);
  void Resize(physics::Slot slot_count);
  // Whether `changes_` can tell what has changed since `version`.
  [[nodiscard]] bool Knows(Version version) const;
  // The lowest id that is new to a viewer, if any is.
  [[nodiscard]] std::optional<physics::ParticleId> FirstUnknownTo(Version held) const;
  // The slots that have changed since `version`, in ascending order. The list lasts until the next call.
  [[nodiscard]] std::span<const physics::Slot> ChangedSince(Version version);
  void ForgetSearch();
  [[nodiscard]] std::vector<std::string> EncodeKeyframe(const View* view, Threads threads) const;
  [[nodiscard]] std::vector<std::string> EncodeChanges(Version held, const View* view, Threads threads);
  void AddChanges(std::span<const physics::Slot> slots, Version held, const View* view,
                  codec::Encoder& encoder) const;

  Version first_version_ = kNoVersion + 1;
  Version version_ = kNoVersion;
  Version rules_version_ = kNoVersion;
  Version identities_version_ = kNoVersion;  // The latest that has changed a particle's identity.
  physics::Tick tick_ = 0;
  PathTable paths_;
  const physics::World* world_ = nullptr;  // Null in a copy, which has `identities_` instead.
  std::vector<Identity> identities_;
  SlotVersions changes_;  // When each slot's path was last published or removed.
  std::deque<NewIds> new_ids_;

  std::optional<std::vector<physics::Slot>> latest_;  // The slots that the present version changed.
  std::vector<physics::Slot> searched_;               // The slots changed since `searched_since_`.
  Version searched_since_ = kNoVersion;
};

}  // namespace carom::replication
