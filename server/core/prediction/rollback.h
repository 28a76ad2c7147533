// Two worlds: the server's, as of its latest frame, and a guess that has run ahead of it.
//
// The confirmed world takes the server's changes and ticks, and so has the server's bits. The guess is a copy
// that has gone on with what is expected. While the server does just what the guess did, the guess stays. At
// any other news it is thrown away, and made again from the confirmed world when it is next needed.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/core/prediction/expectations.h"
#include "server/core/prediction/timeline.h"

namespace carom::prediction {

using ShouldYield = std::function<bool()>;

// A copy for guessing with. The server lets emitters have room tick by tick, and this has it all at once.
[[nodiscard]] physics::World CopyToGuess(const physics::World& world);

// After any method has returned false, it is of no more use.
class Rollback {
 public:
  // The snapshot must have passed Validate.
  explicit Rollback(physics::WorldSnapshot snapshot);

  // Takes the records that follow the keyframe. Returns false at one that does not fit the world, as at a
  // wrong checksum, or if a step yields.
  [[nodiscard]] bool Confirm(Record record, const ShouldYield& should_yield);
  // Takes all of the seat's inputs that have no ack, in order.
  void Expect(std::span<const Input> unacknowledged);
  // A session at rest sends no frames. So if the confirmed world is idle until `tick`, and nothing is
  // expected sooner, this takes it there. The next record takes it back.
  void AssumeIdleUntil(physics::Tick tick);
  // Makes the timeline reach this tick. Returns false if a step yields.
  [[nodiscard]] bool GuessUntil(physics::Tick tick, const ShouldYield& should_yield);

  [[nodiscard]] const physics::World& confirmed() const { return confirmed_; }
  [[nodiscard]] const Expectations& expectations() const { return expectations_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  // Rises whenever anything but the passing of ticks has changed what lies ahead.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  // How often a guess has been made from the confirmed world.
  [[nodiscard]] std::uint64_t rollbacks() const { return rollbacks_; }

 private:
  struct GuessedTick {
    std::string changes;     // As records: those made before its step.
    std::uint64_t hash = 0;  // Of the world after its step.
    // Before its changes. Only the latest few ticks have one, since that is where the player's new inputs go.
    std::optional<physics::WorldSnapshot> start;
  };

  [[nodiscard]] bool ConfirmChange(const physics::Change& change);
  [[nodiscard]] bool ConfirmTick(const ShouldYield& should_yield);
  [[nodiscard]] bool ConfirmSkip(physics::Tick ticks, const ShouldYield& should_yield);
  [[nodiscard]] bool ConfirmAnnouncement(Announcement announcement);
  // Call it when the confirmed world has jumped to another tick.
  void RestartTimeline();
  void DropGuess();
  // Keeps as much of the guess as it can, but nothing from that tick's changes on.
  void DropGuessFrom(physics::Tick tick);

  physics::World confirmed_;
  std::string confirmed_changes_;  // As records: those made since its last step.
  std::optional<physics::WorldSnapshot> before_assuming_;
  std::uint64_t settled_ = 0;
  Expectations expectations_;
  std::optional<physics::World> guess_;
  std::deque<GuessedTick> guessed_;  // From the confirmed world's tick to the guess's.
  Timeline timeline_;                // Ends at the guess's tick, or without one at the confirmed world's.
  std::uint64_t revision_ = 0;
  std::uint64_t rollbacks_ = 0;
};

}  // namespace carom::prediction
