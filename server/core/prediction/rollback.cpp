#include "server/core/prediction/rollback.h"

#include <algorithm>
#include <utility>

namespace carom::prediction {
namespace {

// Confirmed ticks that stay in the timeline, for a display that runs behind the stream.
constexpr physics::Tick kTicksOfHistory = 64;
// The last of some skipped ticks are stepped, so that such a display has them.
constexpr physics::Tick kSkippedTicksShown = 16;
// A picture is up to two ticks past the player's next input.
constexpr std::size_t kTicksWithStart = 2;

std::uint64_t ParticlesSpawnedBy(const physics::Change& change) {
  const auto* spawn = std::get_if<physics::change::SpawnClouds>(&change);
  if (spawn == nullptr) return std::holds_alternative<physics::change::Spawn>(change) ? 1 : 0;
  std::uint64_t count = 0;
  for (const physics::CloudSpec& spec : spawn->clouds) count += spec.cloud.count;
  return count;
}

bool IsAffordable(const physics::Change& change, const physics::World& world) {
  return physics::IsWithinLimits(change) &&
         world.particle_count() + ParticlesSpawnedBy(change) <= kMaxPredictedSlots;
}

}  // namespace

physics::World CopyToGuess(const physics::World& world) {
  physics::World copy(world.Snapshot());
  copy.SetParticleLimit(kMaxPredictedSlots);
  return copy;
}

Rollback::Rollback(physics::WorldSnapshot snapshot) : confirmed_(std::move(snapshot)) {
  timeline_.Restart(confirmed_);
}

bool Rollback::Confirm(Record record, const ShouldYield& should_yield) {
  if (before_assuming_) {
    confirmed_ = physics::World(*std::exchange(before_assuming_, std::nullopt));
    RestartTimeline();
  }
  if (const auto* skipped = std::get_if<Skipped>(&record)) return ConfirmSkip(skipped->ticks, should_yield);
  if (const auto* change = std::get_if<physics::Change>(&record)) return ConfirmChange(*change);
  if (std::holds_alternative<TickDone>(record)) return ConfirmTick(should_yield);
  if (auto* announcement = std::get_if<Announcement>(&record))
    return ConfirmAnnouncement(std::move(*announcement));
  if (const auto* checksum = std::get_if<Checksum>(&record))
    return checksum->bits == ChecksumOf(confirmed_).bits;
  if (const auto* settled = std::get_if<Settled>(&record)) {
    settled_ += settled->rise;
    std::erase_if(expectations_.inputs, [&](const Input& input) { return input.sequence <= settled_; });
    return true;
  }
  auto* rights = std::get_if<SeatRights>(&record);
  if (rights == nullptr) return false;
  expectations_.rights = std::move(*rights);
  ++revision_;
  DropGuess();
  return true;
}

bool Rollback::ConfirmChange(const physics::Change& change) {
  if (!IsAffordable(change, confirmed_) || !CanApply(change, confirmed_)) return false;
  Apply(change, confirmed_);
  if (std::holds_alternative<physics::change::SetParticleLimit>(change)) return true;
  ++revision_;
  AppendRecord(change, confirmed_changes_);
  if (guessed_.empty() || !guessed_.front().changes.starts_with(confirmed_changes_)) DropGuess();
  return true;
}

bool Rollback::ConfirmTick(const ShouldYield& should_yield) {
  if (guessed_.empty() || guessed_.front().changes != confirmed_changes_) DropGuess();
  confirmed_changes_.clear();
  if (!guess_) {
    if (!timeline_.Step(confirmed_, should_yield)) return false;
  } else {
    if (!confirmed_.Step({.should_yield = should_yield})) return false;
    const bool was_right = guessed_.front().hash == confirmed_.Hash();
    guessed_.pop_front();
    if (!was_right) DropGuess();
  }
  std::erase_if(expectations_.announced,
                [&](const TimedChange& due) { return due.tick <= confirmed_.tick(); });
  timeline_.ForgetBefore(confirmed_.tick() - std::min(confirmed_.tick(), kTicksOfHistory));
  return confirmed_.slot_count() <= kMaxPredictedSlots;
}

bool Rollback::ConfirmSkip(physics::Tick ticks, const ShouldYield& should_yield) {
  if (ticks > confirmed_.CountIdleTicks()) return false;
  if (ticks > kSkippedTicksShown) {
    confirmed_.Skip(ticks - kSkippedTicksShown);
    RestartTimeline();
  }
  for (physics::Tick left = std::min(ticks, kSkippedTicksShown); left > 0; --left) {
    if (!ConfirmTick(should_yield)) return false;
  }
  return true;
}

void Rollback::AssumeIdleUntil(physics::Tick tick) {
  for (const Input& input : expectations_.inputs) tick = std::min(tick, input.tick);
  for (const TimedChange& announced : expectations_.announced) tick = std::min(tick, announced.tick);
  if (tick <= confirmed_.tick() || !confirmed_changes_.empty() ||
      tick - confirmed_.tick() > confirmed_.CountIdleTicks())
    return;
  if (!before_assuming_) before_assuming_ = confirmed_.Snapshot();
  confirmed_.Skip(tick - confirmed_.tick());
  RestartTimeline();
}

void Rollback::RestartTimeline() {
  confirmed_changes_.clear();
  DropGuess();
  timeline_.Restart(confirmed_);
}

bool Rollback::ConfirmAnnouncement(Announcement announcement) {
  std::vector<TimedChange>& announced = expectations_.announced;
  if (announcement.kept > announced.size()) return false;
  ++revision_;
  if (announcement.kept < announced.size()) DropGuess();
  announced.resize(announcement.kept);
  for (TimedChange& added : announcement.added) {
    if (!IsAffordable(added.change, confirmed_)) return false;
    DropGuessFrom(added.tick);
    announced.push_back(std::move(added));
  }
  return true;
}

void Rollback::Expect(std::span<const Input> unacknowledged) {
  const std::vector<Input> before = std::move(expectations_.inputs);
  const auto unsettled =
      std::ranges::find_if(unacknowledged, [&](const Input& input) { return input.sequence > settled_; });
  expectations_.Schedule({unsettled, unacknowledged.end()}, confirmed_);
  const std::vector<Input>& after = expectations_.inputs;
  const auto [old, fresh] = std::ranges::mismatch(before, after);
  if (old != before.end() || fresh != after.end()) ++revision_;
  if (old != before.end()) DropGuessFrom(old->tick);
  if (fresh != after.end()) DropGuessFrom(fresh->tick);
}

bool Rollback::GuessUntil(physics::Tick tick, const ShouldYield& should_yield) {
  while (timeline_.end() < tick) {
    if (!guess_) {
      guess_ = CopyToGuess(confirmed_);
      ++rollbacks_;
    }
    GuessedTick guessed;
    if (tick - timeline_.end() <= kTicksWithStart) guessed.start = guess_->Snapshot();
    guessed.changes = (guessed_.empty() ? confirmed_changes_ : "") + expectations_.ApplyDue(*guess_);
    if (should_yield() || !timeline_.Step(*guess_, should_yield)) return false;
    guessed.hash = guess_->Hash();
    if (guessed_.size() >= kTicksWithStart) guessed_[guessed_.size() - kTicksWithStart].start.reset();
    guessed_.push_back(std::move(guessed));
  }
  return true;
}

void Rollback::DropGuessFrom(physics::Tick tick) {
  if (tick >= timeline_.end()) return;
  if (tick <= confirmed_.tick()) return DropGuess();
  const auto kept = static_cast<std::size_t>(tick - confirmed_.tick());
  std::optional<physics::WorldSnapshot>& start = guessed_[kept].start;
  if (!start) return DropGuess();
  guess_.emplace(*std::move(start));
  guessed_.resize(kept);
  timeline_.ForgetAfter(tick);
}

void Rollback::DropGuess() {
  guess_.reset();
  guessed_.clear();
  timeline_.ForgetAfter(confirmed_.tick());
}

}  // namespace carom::prediction
