#include "clients/viewer/model/player_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "clients/cpp/rights.h"
#include "clients/viewer/model/bindings.h"
#include "clients/viewer/model/directions.h"
#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

constexpr double kLeastFacing = 0.1;  // The sine of the angle below which a plane is seen edge on.
constexpr double kGrabPixels = 12;    // Around a ball.
constexpr double kAimShare = 0.006;   // Of the view's height: half the aiming line's width.
constexpr Color kAimColor{255, 159, 67};
constexpr int kOutlineSegments = 32;
constexpr Color kSightColor{255, 255, 255};
constexpr float kSightOpacity = 0.8F;
constexpr double kSightShare = 0.7;  // Of the view's height: the sight line's length.
constexpr float kHitBallOpacity = 0.35F;

Bounds BoundsOf(const v1::Region& region) {
  return {FromWire(region.min(), Vec3{-kInfinity}), FromWire(region.max(), Vec3{kInfinity})};
}

Vec3 PlaneNormal(const PlayerInput& input, const Bounds& region, const Vec3& through) {
  const Vec3 sight = glm::normalize(through - input.camera.eye());
  const auto facing = [&](const Vec3& normal) { return std::abs(glm::dot(normal, sight)); };
  const glm::dmat3 unit{1};
  std::vector<Vec3> axes{unit[0], unit[1], unit[2]};
  std::ranges::sort(axes, std::greater{}, facing);
  std::vector<Vec3> candidates;
  std::ranges::copy_if(axes, std::back_inserter(candidates), [&](const Vec3& axis) {
    return glm::dot(axis, glm::dvec3{glm::equal(region.min, region.max)}) > 0;
  });
  for (const Vec3& normal : {FromWire(input.setting.plane_lock()), FromWire(input.setting.gravity())}) {
    if (normal != Vec3{0}) candidates.push_back(glm::normalize(normal));
  }
  const auto found =
      std::ranges::find_if(candidates, [&](const Vec3& normal) { return facing(normal) >= kLeastFacing; });
  return found == candidates.end() ? axes.front() : *found;
}

// Nothing if the pointer is beyond the plane's horizon.
std::optional<Vec3> PointUnder(const PlayerInput& input, const glm::dvec2& pixel, const Vec3& through,
                               const Vec3& normal) {
  const Ray ray = input.camera.RayThrough(pixel, input.viewport);
  const double distance = glm::dot(through - ray.origin, normal) / glm::dot(ray.direction, normal);
  if (!std::isfinite(distance) || distance <= 0) return std::nullopt;
  return ray.At(distance);
}

std::optional<Vec3> PointWithin(const PlayerInput& input, const glm::dvec2& pixel, const v1::Region& wire,
                                const Vec3& near) {
  const Bounds region = BoundsOf(wire);
  const Vec3 through = glm::clamp(near, region.min, region.max);
  const auto point = PointUnder(input, pixel, through, PlaneNormal(input, region, through));
  return point ? std::optional(glm::clamp(*point, region.min, region.max)) : std::nullopt;
}

// The shot's direction and power: opposite to the pull, and of a length from 0 to 1. The direction is the one
// in the plane that looks parallel to the pull at `from`, so it makes no difference where on the screen the
// pull is.
Vec3 PowerOf(const PlayerInput& input, const Pull& pull, const Vec3& from, const Vec3& plane = Vec3{0}) {
  if (pull.from == pull.to) return Vec3{0};
  const Vec3 normal = plane != Vec3{0} ? glm::normalize(plane)
                                       : PlaneNormal(input, {Vec3{-kInfinity}, Vec3{kInfinity}}, from);
  const glm::dvec2 pixels = (pull.from - pull.to) * glm::dvec2{1, -1};
  const Vec3 sight = glm::normalize(from - input.camera.eye());
  const Vec3 on_screen = input.camera.Axes() * Vec3{pixels, 0};
  const double facing = glm::dot(sight, normal);
  const Vec3 direction = std::abs(facing) >= kLeastFacing
                             ? on_screen - sight * (glm::dot(on_screen, normal) / facing)
                             : AxesAsSeen(input.camera, normal) * pixels;
  const double full_pull = plane != Vec3{0} ? PlayerInput::kFullPullInPlane : PlayerInput::kFullPull;
  const double share = glm::length(pixels) / (full_pull * input.viewport.height);
  return std::min(share, 1.0) * glm::normalize(direction);
}

Shot ShotFrom(const PlayerInput& input, const Vec3& from, const Vec3& power) {
  const double full_length = PlayerInput::kFullPull * input.viewport.height *
                             glm::distance(from, input.camera.eye()) /
                             input.camera.FocalLength(input.viewport);
  return {.from = from, .to = from + full_length * power};
}

// A ball, and the right that covers it.
template <typename Right>
struct Target {
  const Ball* ball = nullptr;
  const Right* right = nullptr;
  double pixels_away = kInfinity;  // From its rim.
};

bool Reaches(const v1::StrikeRight& right, const Ball& ball) {
  return BoundsOf(right.region()).Contains(ball.position);
}
bool Reaches(const v1::PlaceRight&, const Ball&) { return true; }

template <typename Right>
Target<Right> NearestTarget(const PlayerInput& input, const google::protobuf::RepeatedPtrField<Right>& rights,
                            const glm::dvec2& pointer) {
  Target<Right> nearest;
  for (const Right& right : rights) {
    for (std::size_t i = 0; i < input.balls.size(); ++i) {
      const Ball& ball = input.balls[i];
      if (!Reaches(right, ball)) continue;
      const auto pixel = input.camera.PixelOf(ball.position, input.viewport);
      const double radius = ball.radius * input.camera.FocalLength(input.viewport) /
                            glm::distance(ball.position, input.camera.eye());
      // A ball that is out of view is the last choice.
      const double away =
          pixel ? glm::distance(*pixel, pointer) - radius : input.viewport.width + input.viewport.height;
      if (away < nearest.pixels_away && input.group_of(i) == GroupOrDefault(right.group()))
        nearest = {&ball, &right, away};
    }
  }
  return nearest;
}

// From the ball's centre to the point of its face that the player has picked, as seen from behind the stroke.
Vec3 OffsetOf(const PlayerInput& input, const Target<v1::StrikeRight>& target, const Vec3& direction) {
  const Vec3 right =
      glm::cross(direction, UpOf(input.setting, input.camera, FromWire(target.right->plane())));
  if (glm::length(right) < kLeastFacing) return Vec3{0};
  const glm::dmat2x3 face{glm::normalize(right), glm::normalize(glm::cross(right, direction))};
  return face * input.spin * target.right->max_offset() * target.ball->radius;
}

std::optional<Shot> AimStrike(const PlayerInput& input, const Pull& pull,
                              const Target<v1::StrikeRight>& target) {
  const Vec3 power = PowerOf(input, pull, target.ball->position, FromWire(target.right->plane()));
  if (power == Vec3{0}) return std::nullopt;
  Shot shot = ShotFrom(input, target.ball->position, power);
  v1::StrikeIntent& strike = *shot.intent.mutable_strike();
  strike.set_particle(target.ball->id);
  shot.radius = target.ball->radius;
  shot.has_sight_line = FromWire(target.right->plane()) != Vec3{0};
  const double softening = shot.has_sight_line ? glm::length(power) : 1;
  ToWire(target.right->max_impulse() * softening * power, strike.mutable_impulse());
  if (const Vec3 offset = OffsetOf(input, target, glm::normalize(power)); offset != Vec3{0})
    ToWire(offset, strike.mutable_offset());
  return shot;
}

std::optional<Shot> AimPlace(const PlayerInput& input, const Pull& pull,
                             const Target<v1::PlaceRight>& target) {
  const auto point = PointWithin(input, pull.to, target.right->region(), target.ball->position);
  if (!point || pull.from == pull.to) return std::nullopt;
  Shot shot{.from = target.ball->position, .to = *point, .radius = target.ball->radius};
  shot.intent.mutable_place()->set_particle(target.ball->id);
  ToWire(*point, shot.intent.mutable_place()->mutable_position());
  return shot;
}

Shot AimSpawn(const PlayerInput& input, const Pull& pull, const v1::SpawnRight& right) {
  Vec3 from = FromWire(right.particle().position());
  const Bounds region = BoundsOf(right.region());
  if (right.has_region())
    from = PointWithin(input, pull.from, right.region(), from)
               .value_or(glm::clamp(from, region.min, region.max));
  const Vec3 power = PowerOf(input, pull, from);
  Shot shot = ShotFrom(input, from, power);
  v1::SpawnIntent& spawn = *shot.intent.mutable_spawn();
  if (right.has_region()) ToWire(from, spawn.mutable_position());
  ToWire(right.max_speed() * power, spawn.mutable_velocity());
  return shot;
}

const v1::Control* FirstThatMoves(const v1::Seat& seat) {
  const auto found = std::find_if(
      seat.colliders().begin(), seat.colliders().end(),
      [&](const v1::Control& control) { return control.max_speed() > 0 && !HasBinding(seat, control); });
  return found == seat.colliders().end() ? nullptr : &*found;
}

}  // namespace

std::optional<v1::MoveIntent> PlayerInput::Move(const glm::dvec2& pointer) const {
  const v1::Control* control = FirstThatMoves(seat);
  if (control == nullptr) return std::nullopt;
  const auto object = std::ranges::find(scene.objects, control->name(), &SceneObject::name);
  if (object == scene.objects.end()) return std::nullopt;
  const std::optional<Vec3> point = PointWithin(*this, pointer, control->region(), object->position);
  if (!point) return std::nullopt;
  v1::MoveIntent move;
  move.set_collider(control->name());
  ToWire(*point, move.mutable_position());
  return move;
}

std::optional<Shot> PlayerInput::Aim(const Pull& pull) const {
  if (const auto held = NearestTarget(*this, seat.places(), pull.from); held.pixels_away <= kGrabPixels)
    return AimPlace(*this, pull, held);
  const auto target = NearestTarget(*this, seat.strikes(), pull.from);
  if (!seat.spawns().empty() && target.pixels_away > kGrabPixels)
    return AimSpawn(*this, pull, seat.spawns(0));
  return target.ball == nullptr ? std::nullopt : AimStrike(*this, pull, target);
}

void AppendShot(const Shot& shot, const Camera& camera, double view_height, std::vector<Stroke>& strokes) {
  const auto half_width = static_cast<float>(kAimShare * view_height);
  const auto outline = [&](const Stroke::End& centre, double radius, const Color& color) {
    const auto rim = [&](int corner) {
      const double angle = 2 * std::numbers::pi * corner / kOutlineSegments;
      return Stroke::End{centre.position + camera.Axes() * Vec3{std::cos(angle), std::sin(angle), 0} * radius,
                         centre.half_width, centre.opacity};
    };
    for (int i = 0; i < kOutlineSegments; ++i) strokes.push_back({rim(i), rim(i + 1), color});
  };
  const auto sight = [&](const Vec3& from, const Vec3& to, float opacity) {
    strokes.push_back({{from, 0, opacity}, {to, 0, opacity}, kSightColor});
  };
  if (shot.intent.has_place()) {
    outline({shot.to, half_width / 2}, shot.radius, kAimColor);
    strokes.push_back({{shot.from}, {shot.to}, kAimColor});
    return;
  }
  // The balls that those hit in turn would only hide the line.
  for (const auto& [particle, radius, generation, points] : shot.courses) {
    if (generation > 1) continue;
    const float opacity = generation == 0 ? kSightOpacity : kHitBallOpacity;
    for (std::size_t i = 1; i < points.size(); ++i) sight(points[i - 1], points[i], opacity);
    outline({points.back(), 0, opacity}, radius, kSightColor);
  }
  if (shot.courses.empty() && shot.has_sight_line)
    sight(shot.from, shot.from + kSightShare * view_height * glm::normalize(shot.to - shot.from),
          kSightOpacity);
  strokes.push_back({{shot.from, half_width}, {shot.to}, kAimColor});
}

v1::Seat UsableRights(v1::Seat seat, const v1::Standing& standing, bool under_way) {
  const auto is_on = [&](v1::Intent::KindCase kind) {
    return client::IsRightOn(standing, seat.name(), kind);
  };
  if (!is_on(v1::Intent::kMove)) seat.clear_colliders();
  if (!is_on(v1::Intent::kSpawn) || !under_way) seat.clear_spawns();
  if (!is_on(v1::Intent::kStrike) || !under_way) seat.clear_strikes();
  if (!is_on(v1::Intent::kPlace) || !under_way) seat.clear_places();
  return seat;
}

std::string HelpFor(const v1::Seat& seat) {
  if (!seat.help().empty()) return seat.help();
  std::string help;
  const auto add = [&](const std::string& part) { help += (help.empty() ? "" : "  ·  ") + part; };
  if (const v1::Control* control = FirstThatMoves(seat)) add("The mouse moves " + control->name());
  if (!seat.places().empty()) add("Drag the ball to place it");
  if (!seat.strikes().empty()) add("Pull back and let go to strike");
  if (!seat.spawns().empty()) add("Click to spawn, or pull back to throw");
  for (const v1::Binding& binding : seat.bindings()) {
    if (!binding.keys().empty()) add(LabelOf(binding) + ": " + DescribeKeys(binding));
  }
  return help;
}

}  // namespace carom::viewer
