// What a frame's `exact` bytes hold: a world once, and from then on only what is done to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "server/core/physics/world_snapshot.h"
#include "server/core/prediction/rights.h"

namespace carom::prediction {

// Stands for this physics and these records. A server gives exact state only to a client with the same.
// It is a digest of test scenes, and the test fails with the new number whenever that must change.
inline constexpr std::uint64_t kExactVersion = 0xF4273DB8CEEAE455;

// A larger world is not predicted.
inline constexpr std::size_t kMaxPredictedParticles = 1000;
inline constexpr std::size_t kMaxPredictedSlots = 4096;  // The most particles that it has had at once.
inline constexpr std::size_t kMaxPredictedColliders = 1000;
inline constexpr std::size_t kMaxPredictedTriangles = 100'000;
// A client that is further behind than this gets the world again.
inline constexpr std::size_t kMaxTicksPerFrame = 256;

// It comes first in its frame.
struct Keyframe {
  std::uint64_t epoch = 0;
  physics::WorldSnapshot world;
};

struct TickDone {};

// See World::Skip. It counts as one tick for kMaxTicksPerFrame.
struct Skipped {
  physics::Tick ticks = 0;
};

// The low bits of World::Hash. It ends each frame.
struct Checksum {
  std::uint32_t bits = 0;
};

// More of the seat's inputs have been applied or refused. Their acks may come later.
struct Settled {
  std::uint64_t rise = 0;  // Of the latest one's sequence number, which a keyframe sets to zero.
};

struct TimedChange {
  physics::Tick tick = 0;
  physics::Change change;
};

// What the script has put off, by rising tick. It is no promise.
struct Announcement {
  std::size_t kept = 0;  // How many of the changes announced so far, and still to come, hold.
  std::vector<TimedChange> added;
};

using Record =
    std::variant<Keyframe, physics::Change, TickDone, Checksum, SeatRights, Settled, Announcement, Skipped>;

void AppendRecord(const Record& record, std::string& bytes);
[[nodiscard]] bool BeginsWithKeyframe(std::string_view bytes);
// Returns nothing for bytes that are damaged. A shape for which `make_shape` gives null stays null.
[[nodiscard]] std::optional<std::vector<Record>> ReadRecords(
    std::string_view bytes, const std::function<geometry::ShapePtr(const geometry::ShapeSpec&)>& make_shape);

[[nodiscard]] inline Checksum ChecksumOf(const physics::World& world) {
  return {static_cast<std::uint32_t>(world.Hash())};
}
// Leaves out what has no bearing on the world's future.
[[nodiscard]] Keyframe KeyframeOf(const physics::World& world, std::uint64_t epoch);

}  // namespace carom::prediction
