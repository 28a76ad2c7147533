// Turns a world into the packed particles of the live stream, for any number of viewers.
#pragma once

#include <memory>
#include <vector>

#include "proto/limits.h"
#include "server/core/physics/world.h"
#include "server/replication/publication.h"
#include "server/replication/view.h"

namespace carom::replication {

inline constexpr physics::Slot kAllSlots = ~physics::Slot{0};

// Keeps one published path for each particle, and replaces it when the particle changes course or the
// viewers' copy would drift past the precision. It never affects the simulation.
//
// Call it from one thread at a time, and only between ticks. Once the world has changed, update it before
// asking for a packet or copying its publication. Packets may go to any thread.
class Publisher {
 public:
  // Publishes the first `slots` of the world, in time proportional to them. From here on, nothing else may
  // take the world's changed slots.
  Publisher(physics::World& world, double precision, physics::Slot slots = kAllSlots);
  Publisher(Publisher&& other) noexcept;
  Publisher& operator=(Publisher&& other) noexcept;
  ~Publisher();

  // Catches up with any number of ticks and commands, in time proportional to the changes. Calling it
  // after every tick lets viewers see each bounce at its true time. The version rises if the tick
  // moved or there is something to send.
  void Update(physics::World& world, double precision);

  // Starts over on another world. Every earlier version now leads to a keyframe.
  void Restart(physics::World& world, double precision, physics::Slot slots = kAllSlots);

  // As Update, and publishes this many further slots. Ask for no packet until it is complete.
  void Extend(physics::World& world, double precision, physics::Slot slots);
  // Whether it has reached the world's last slot. If so, it keeps up with new slots by itself.
  [[nodiscard]] bool is_complete() const;

  [[nodiscard]] Version version() const { return publication().version(); }
  [[nodiscard]] const Publication& publication() const;

  // Equal filters share one view, which lives while someone holds it, through any restart. Its first packet
  // is a keyframe, and takes time in proportion to the particles.
  [[nodiscard]] std::shared_ptr<View> OpenView(const ViewFilter& filter);

  // Everything that a viewer holding version `held` lacks, of the particles in its view or of all. Viewers
  // that hold the same version and view share one packet. A version counts only in the view that it came
  // from: a viewer that changes views holds kNoVersion.
  [[nodiscard]] std::shared_ptr<const Packet> Since(Version held, View* view = nullptr);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
  std::vector<std::weak_ptr<View>> views_;
};

}  // namespace carom::replication
