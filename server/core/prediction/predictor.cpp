#include "server/core/prediction/predictor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/core/physics/execution/parallel.h"

namespace carom::prediction {
namespace {

// If frames stop, the picture goes on until it is this far past the latest, and waits there unless
// the world is idle.
constexpr double kMaxLeadSeconds = 1;
constexpr double kMaxLeadTicks = 500;
// Seconds in which the picture gains its lead, and gives it up. Giving up 0.2 s slows it by a tenth.
constexpr double kGainSeconds = 0.2;
constexpr double kEaseSeconds = 2;
// The picture follows its clock at up to this many times the session's speed. More is smoothed as a jump.
constexpr double kFastestClock = 3;

constexpr double kFirstBackoffSeconds = 1;
constexpr double kLongestBackoffSeconds = 256;
// A prediction that has held for this long has its earlier failures forgotten.
constexpr double kSecondsToForgive = 30;

}  // namespace

std::uint64_t Predictor::OpenStream() {
  must_stop_ = false;
  if (ask_at_ && clock_() < *ask_at_) return 0;
  ask_at_.reset();
  return kExactVersion;
}

std::optional<std::uint64_t> Predictor::TakeRequest() {
  if (!ask_at_ && !must_stop_) return std::nullopt;
  const bool must_stop = must_stop_;
  const std::uint64_t request = OpenStream();
  return request != 0 || must_stop ? std::optional(request) : std::nullopt;
}

void Predictor::Receive(std::string_view bytes) {
  const physics::SerialScope serial;
  const bool is_keyframe = BeginsWithKeyframe(bytes);
  if (bytes.empty() || ask_at_ || (!rollback_ && !is_keyframe)) return DropWorld();
  if (is_keyframe) shapes_.BeginWorld();
  std::optional<std::vector<Record>> records =
      ReadRecords(bytes, [&](const geometry::ShapeSpec& spec) { return shapes_.Make(spec); });
  if (records && !shapes_.missing().empty()) return DropWorld();
  // Building the meshes' search trees is done once, and does not count.
  budget_.Begin(clock_());
  const bool fits = records && Confirm(std::move(*records));
  const bool is_overloaded = IsOverBudget();
  if (fits && !is_overloaded) return;
  ++(is_overloaded ? figures_.overloads : figures_.mismatches);
  BackOff();
}

bool Predictor::Confirm(std::vector<Record> records) {
  const ShouldYield should_yield = [this] { return IsOverBudget(); };
  for (Record& record : records) {
    if (auto* keyframe = std::get_if<Keyframe>(&record)) {
      if (!Restart(std::move(*keyframe))) return false;
      continue;
    }
    if (const auto* change = std::get_if<physics::Change>(&record)) NoteTeleport(*change);
    if (!rollback_->Confirm(std::move(record), should_yield) || IsOverBudget()) return false;
  }
  return true;
}

bool Predictor::Restart(Keyframe keyframe) {
  if (keyframe.world.slots.size() > kMaxPredictedSlots || Validate(keyframe.world)) return false;
  if (std::exchange(epoch_, keyframe.epoch) != keyframe.epoch) smoother_ = {};
  rollback_.emplace(std::move(keyframe.world));
  preview_.reset();
  return true;
}

void Predictor::NoteTeleport(const physics::Change& change) {
  const physics::World& world = rollback_->confirmed();
  // Until there has been a picture there is nothing to glide from, and nobody would empty the notes.
  if (!smoother_.shown_tick() || !CanApply(change, world)) return;
  if (const auto* replace = std::get_if<physics::change::ReplaceCollider>(&change)) {
    if (replace->made.pose.position() != world.SteadyMotionOf(replace->collider).pose.position())
      smoother_.NoteTeleport(replace->collider);
  } else if (const auto* set = std::get_if<physics::change::SetState>(&change)) {
    if (set->state.position != world.StateOf(*world.Find(set->particle)).position)
      smoother_.NoteTeleport(set->particle);
  }
}

void Predictor::AddMesh(const std::string& hash, std::vector<double> vertices,
                        std::vector<std::uint32_t> triangles) {
  if (!shapes_.missing().contains(hash)) return;
  if (!shapes_.AddMesh(hash, std::move(vertices), std::move(triangles))) return BackOff();
  if (shapes_.missing().empty()) ask_at_ = 0;
}

void Predictor::Expect(std::span<const Input> unacknowledged) {
  if (rollback_) rollback_->Expect(unacknowledged);
}

bool Predictor::Display(const DisplayClocks& clocks, Picture& picture) {
  const double elapsed = std::max(clocks.now - shown_at_, 0.0);
  shown_at_ += elapsed;
  figures_.correction = 0;
  if (!rollback_) return false;
  const Expectations& expected = rollback_->expectations();
  if (clocks.ticks_per_second == 0) {
    lead_share_ = 0;
  } else if (!expected.inputs.empty()) {
    lead_share_ = 1;
  } else {
    lead_share_ = std::clamp(lead_share_ + elapsed / (expected.rights.empty() ? -kEaseSeconds : kGainSeconds),
                             0.0, 1.0);
  }
  double tick = std::lerp(clocks.behind, clocks.ahead + 1, lead_share_);
  // `behind` stands while no frame comes, and easing back would then run time backwards.
  if (clocks.ticks_per_second > 0) tick = std::max(tick, smoother_.shown_tick().value_or(0));
  if (!Sample(tick, picture)) return false;
  const double speed = std::max(clocks.ticks_per_second, rollback_->confirmed().tick_rate());
  smoother_.Apply(rollback_->timeline(), elapsed, kFastestClock * elapsed * speed + 1, picture);
  figures_.correction = smoother_.correction();
  return true;
}

bool Predictor::Sample(double tick, Picture& picture) {
  if (!rollback_ || std::isnan(tick)) return false;
  const physics::SerialScope serial;
  const physics::World& confirmed = rollback_->confirmed();
  const Timeline& timeline = rollback_->timeline();
  tick = Reach(tick);
  tick = std::max(tick, static_cast<double>(std::min(timeline.begin() + 1, confirmed.tick())));
  if (tick == static_cast<double>(confirmed.tick())) {
    Timeline::Sample(confirmed, picture);
    return true;
  }
  budget_.Begin(clock_());
  const std::uint64_t rollbacks = rollback_->rollbacks();
  if (!rollback_->GuessUntil(static_cast<physics::Tick>(std::ceil(tick)),
                             [this] { return IsOverBudget(); }) ||
      IsOverBudget()) {
    ++figures_.overloads;
    BackOff();
    return false;
  }
  figures_.rollbacks += rollback_->rollbacks() - rollbacks;
  timeline.Sample(tick, picture);
  return true;
}

const Preview* Predictor::PreviewStrike(const StrikeIntent& strike, double ahead, double seconds) {
  if (!rollback_ || std::isnan(ahead)) return nullptr;
  const physics::SerialScope serial;
  const double deadline = clock_() + seconds;
  const bool is_same = preview_ && preview_->strike() == strike;
  if (!is_same) earlier_preview_.reset();
  // In a world that moves, each preview is finished before the next begins, or none might ever be.
  if (!is_same || (preview_->is_timeless() ? previewed_revision_ != rollback_->revision()
                                           : preview_->preview().is_complete)) {
    if (is_same && preview_->preview().is_complete) earlier_preview_ = preview_->preview();
    preview_.emplace(*rollback_, strike, static_cast<physics::Tick>(std::ceil(Reach(ahead))));
    previewed_revision_ = rollback_->revision();
  }
  preview_->Continue([&] { return clock_() >= deadline; });
  return preview_->preview().is_complete || !earlier_preview_ ? &preview_->preview() : &*earlier_preview_;
}

double Predictor::Reach(double tick) {
  const physics::World& world = rollback_->confirmed();
  // At a tick a second, a picture a tick past the next input is two seconds ahead.
  const double lead = std::min(kMaxLeadSeconds * world.tick_rate() + 2, kMaxLeadTicks);
  if (tick > static_cast<double>(world.tick()) + lead)
    rollback_->AssumeIdleUntil(static_cast<physics::Tick>(std::min(tick - lead / 2, 0x1p62)));
  return std::clamp(tick, 0.0, static_cast<double>(world.tick()) + lead);
}

void Predictor::DropWorld() {
  rollback_.reset();
  preview_.reset();
  smoother_ = {};
  lead_share_ = 0;
}

void Predictor::BackOff() {
  DropWorld();
  shapes_.ForgetMissing();
  budget_.Forgive();
  const double now = clock_();
  if (now > backed_off_until_ + kSecondsToForgive) backoff_seconds_ = 0;
  backoff_seconds_ = std::clamp(2 * backoff_seconds_, kFirstBackoffSeconds, kLongestBackoffSeconds);
  ask_at_ = backed_off_until_ = now + backoff_seconds_;
  must_stop_ = true;
}

}  // namespace carom::prediction
