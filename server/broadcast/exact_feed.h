// The exact state that players predict from: the world once, and then all that is done to it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/core/prediction/records.h"
#include "server/core/simulation/simulation.h"
#include "server/runtime/clock.h"

namespace carom::server {

// For one thread at a time, between ticks. It records only while some stream reads.
class ExactFeed {
  class Log;

 public:
  // What one stream has asked for, and has been sent.
  class Reader {
   public:
    // Takes a FollowRequest's `exact`.
    void Ask(std::uint64_t version);
    [[nodiscard]] bool has_world() const { return log_ != nullptr; }
    // When it may have the world that it is waiting for.
    [[nodiscard]] std::optional<TimePoint> keyframe_due() const {
      return is_waiting_ ? std::optional(next_keyframe_) : std::nullopt;
    }

   private:
    friend class ExactFeed;

    bool is_wanted_ = false;
    bool is_waiting_ = false;
    std::shared_ptr<Log> log_;  // Null unless it has the world.
    std::uint64_t position_ = 0;
    std::uint64_t epoch_ = 0;
    std::uint64_t logged_ticks_ = 0;
    TimePoint next_keyframe_;
    std::string rights_;
    std::uint64_t settled_ = 0;
    std::vector<std::pair<physics::Tick, std::string>> announced_;
  };

  ExactFeed(Simulation& simulation, MemoryBudget& budget) : simulation_(simulation), budget_(budget) {}

  // The `exact` of a stream's next frame. `settled` is the sequence of the seat's latest input to be applied
  // or refused.
  [[nodiscard]] std::string Read(Reader& reader, int seat, std::uint64_t settled, TimePoint now);
  // Stops recording if no stream reads.
  void Prune();

 private:
  [[nodiscard]] bool IsSmallEnough();
  [[nodiscard]] bool AppendKeyframe(Reader& reader, TimePoint now, std::string& bytes);
  void AppendAnnouncement(Reader& reader, std::string& bytes) const;

  Simulation& simulation_;
  MemoryBudget& budget_;
  std::shared_ptr<Log> log_;
  std::uint64_t epoch_ = 0;  // Of the world that `log_` listens to.
  // The setting for which the triangles were last counted.
  std::weak_ptr<const std::string> setting_;
  std::size_t triangles_ = 0;
};

}  // namespace carom::server
