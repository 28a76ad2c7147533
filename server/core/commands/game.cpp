#include "server/core/commands/game.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>
#include <utility>

#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"

namespace carom {
namespace {

constexpr double kDefaultGraceSeconds = 30;
constexpr double kDefaultMatchIdleSeconds = 10;
// A time that is a whole number of ticks but for rounding does not get one more.
constexpr double kRoundingTicks = 1e-6;

// The most that a seat's framing and a camera that a command gives it add to the Setting.
constexpr std::size_t kCameraBytes = 128;

v1::Rights FirstRights(const v1::Seat& seat) {
  v1::Rights rights;
  for (const auto set : {&v1::Rights::set_move, &v1::Rights::set_spawn, &v1::Rights::set_strike,
                         &v1::Rights::set_place, &v1::Rights::set_steer, &v1::Rights::set_message})
    (rights.*set)(true);
  rights.MergeFrom(seat.rights());
  return rights;
}

std::optional<int> IndexOf(const auto& parts, const std::string& name) {
  const auto found =
      std::find_if(parts.begin(), parts.end(), [&](auto& part) { return part.name() == name; });
  return found == parts.end() ? std::nullopt : std::optional<int>(found - parts.begin());
}

}  // namespace

Game::Game(const v1::Scene& scene) {
  if (scene.has_looks()) *parts_.mutable_looks() = scene.looks();
  setting_bytes_ += scene.looks().ByteSizeLong();
  *parts_.mutable_metadata() = scene.metadata();
  *parts_.mutable_seats() = scene.seats();
  *parts_.mutable_counters() = scene.counters();
  *parts_.mutable_rules() = scene.rules();
  if (scene.has_lobby()) *parts_.mutable_lobby() = scene.lobby();
  if (!scene.script().source().empty()) *parts_.mutable_script() = scene.script();

  const bool respawns = std::any_of(rules().begin(), rules().end(), std::mem_fn(&v1::Rule::has_respawn));
  const auto offer = [&](const v1::Spawn& spawn) {
    if (respawns && models_.size() < physics::kMaxGroups)
      models_.try_emplace(GroupName(spawn.group()), spawn);
  };
  for (const v1::Spawn& spawn : scene.particles()) offer(spawn);
  for (const v1::Emitter& emitter : scene.emitters()) offer(emitter.particle());
  std::set<std::string_view> motors;
  for (const v1::Collider& collider : scene.colliders()) {
    if (collider.hinge().has_motor() || collider.slider().has_motor()) motors.insert(collider.name());
  }
  Display display;
  for (const v1::Seat& seat : seats()) {
    for (const v1::SpawnRight& right : seat.spawns()) offer(right.particle());
    first_rights_.push_back(first_rights_.back() + seat.spawns_size() + seat.strikes_size() +
                            (seat.has_messages() ? 1 : 0));
    setting_bytes_ += seat.ByteSizeLong() + kCameraBytes;
    has_held_intents_ |= !seat.steers().empty();
    for (const v1::Control& control : seat.colliders()) has_held_intents_ |= motors.contains(control.name());
    *display.seats.emplace_back().mutable_rights() = FirstRights(seat);
  }
  first_display_ = std::make_shared<const Display>(std::move(display));
}

Seconds Game::grace() const { return Seconds(lobby().has_grace() ? lobby().grace() : kDefaultGraceSeconds); }

Seconds Game::match_idle_timeout() const {
  return Seconds(lobby().has_idle_timeout() ? lobby().idle_timeout() : kDefaultMatchIdleSeconds);
}

std::optional<int> Game::FindSeat(const std::string& name) const { return IndexOf(seats(), name); }

std::optional<int> Game::FindCounter(const std::string& name) const {
  return IndexOf(parts_.counters(), name);
}

const v1::Spawn* Game::ModelOf(const std::string& group) const {
  const auto model = models_.find(group);
  return model == models_.end() ? nullptr : &model->second;
}

const v1::Rule* Game::RuleReachedBy(int counter, std::int64_t value) const {
  const v1::Counter& start = parts_.counters(counter);
  for (const v1::Rule& rule : rules()) {
    if (rule.when().counter() != start.name()) continue;
    const std::int64_t goal = rule.when().reaches();
    if (goal > start.value() ? value >= goal : value <= goal) return &rule;
  }
  return nullptr;
}

Round Game::FirstRound() const {
  Round round{.ready_at = std::vector<double>(first_rights_.back()), .display = first_display_};
  for (const v1::Counter& counter : parts_.counters()) round.counters.push_back(counter.value());
  return round;
}

v1::Standing Game::Describe(const Round& round) const {
  v1::Standing standing;
  *standing.mutable_counters() = parts_.counters();
  for (int i = 0; i < standing.counters_size(); ++i)
    standing.mutable_counters(i)->set_value(round.counters[i]);
  standing.set_over(round.over);
  standing.set_winner(round.winner);
  if (round.restart_at) standing.set_restart_at(*round.restart_at);
  const Display& display = *round.display;
  standing.set_status(display.all.status());
  if (!display.all.card().rows().empty()) *standing.mutable_card() = display.all.card();
  for (int i = 0; i < seats().size(); ++i) {
    v1::SeatStanding& seat = *standing.add_seats();
    seat.set_name(seats()[i].name());
    *seat.mutable_rights() = display.seats[i].rights();
    seat.set_status(display.seats[i].status());
    seat.set_stand_in(display.seats[i].stand_in());
  }
  return standing;
}

std::int64_t AddToCount(std::int64_t count, std::int64_t amount) {
  return std::clamp(count + amount, -kMaxCount, kMaxCount);
}

physics::Tick TicksIn(double seconds, double tick_rate) {
  return static_cast<physics::Tick>(std::max(std::ceil(seconds * tick_rate - kRoundingTicks), 0.0));
}

}  // namespace carom
