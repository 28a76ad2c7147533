#include "server/core/validation/validate_seats.h"

#include <algorithm>
#include <array>
#include <string>

#include "server/core/validation/known_names.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_game.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

void CheckControl(const v1::Control& control, const Known& known, const Checker& checker) {
  const v1::Collider& collider = known.Collider("name", control.name(), checker);
  checker.Number("max_speed", control.max_speed(), 0, physics::kMaxSpeed);
  checker.Number("max_angular_speed", control.max_angular_speed(), 0, physics::kMaxColliderSpin);
  if (control.max_speed() == 0 && control.max_angular_speed() == 0) {
    checker.Refuse("", "needs a max_speed or a max_angular_speed");
  }
  CheckRegion(control.region(), physics::kMaxCoordinate, checker.In("region"));
  CheckRegion(control.rotation(), kMaxRotationDegrees, checker.In("rotation"));
  if (LacksMotor(collider))
    checker.Refuse("name", Quote(control.name()) + " has no motor for the seat to drive");
  // A malformed position is reported later, by the collider's own checks.
  if (!collider.position().empty() && collider.position_size() != 3) return;
  const Vec3 start = ToVec3(collider.position());
  if (Clamp(start, control.region()) != start)
    checker.Refuse("region", "does not hold the collider's position");
}

// Takes a SpawnRight or a StrikeRight.
void CheckRight(const auto& right, const Checker& checker) {
  CheckRegion(right.region(), physics::kMaxCoordinate, checker.In("region"));
  if (right.has_rate()) checker.Number("rate", right.rate(), kMinActRate, kMaxActRate);
}

void CheckSpawnRight(const v1::SpawnRight& right, const Checker& checker) {
  CheckRight(right, checker);
  CheckSpawn(right.particle(), checker.In("particle"));
  if (IsCloud(right.particle())) checker.Refuse("particle", "must leave out count, spread, speed and seed");
  checker.Number("max_speed", right.max_speed(), 0,
                 physics::kMaxSpeed - glm::length(ToVec3(right.particle().velocity())));
}

void CheckPlane(const Numbers& normal, const Checker& checker) {
  checker.Vector("plane", normal, -physics::kMaxCoordinate, physics::kMaxCoordinate);
}

void CheckStrikeRight(const v1::StrikeRight& right, const Checker& checker) {
  CheckRight(right, checker);
  checker.Number("max_impulse", right.max_impulse(), 0, kMaxImpulse);
  if (right.max_impulse() == 0) checker.Refuse("max_impulse", "is needed");
  CheckPlane(right.plane(), checker);
  checker.Number("max_offset", right.max_offset(), 0, 1);
  checker.Number("preview", right.preview(), 0, prediction::kMaxPreviewSeconds);
}

void CheckPlaceRight(const v1::PlaceRight& right, const Checker& checker) {
  CheckRegion(right.region(), physics::kMaxCoordinate, checker.In("region"));
}

void CheckSteerRight(const v1::SteerRight& right, const Checker& checker) {
  checker.Number("max_force", right.max_force(), 0, physics::kMaxForce / 2);
  checker.Number("max_torque", right.max_torque(), 0, physics::kMaxForce / 2);
  if (right.max_force() == 0 && right.max_torque() == 0)
    checker.Refuse("", "needs a max_force or a max_torque");
  CheckPlane(right.plane(), checker);
}

// Takes rights that each have a group, which must not be among those `taken`.
void CheckGroupRights(std::string_view field, const auto& rights, const auto& check, const Known& known,
                      Names& taken, const Checker& checker) {
  checker.Entries(field, rights.size(), kMaxRightsOfKind);
  for (int i = 0; i < rights.size(); ++i) {
    const Checker at = checker.In(field, i);
    check(rights[i], at);
    known.Group("group", rights[i].group(), at);
    RequireUniqueName("group", GroupName(rights[i].group()), taken, at);
  }
}

bool IsKey(const std::string& key) {
  constexpr std::array<std::string_view, 8> kNamedKeys{"up",    "left",  "down",       "right",
                                                       "space", "enter", "left shift", "right shift"};
  if (key.size() != 1) return std::ranges::find(kNamedKeys, key) != kNamedKeys.end();
  return (key[0] >= 'a' && key[0] <= 'z') || (key[0] >= '0' && key[0] <= '9');
}

// Whether one of the rights has this key, or any if it is empty.
bool HasRight(const auto& rights, const std::string& wanted, const auto& key_of) {
  return std::any_of(rights.begin(), rights.end(),
                     [&](const auto& right) { return wanted.empty() || key_of(right) == wanted; });
}

bool MaySteer(const v1::Seat& seat, const std::string& group) {
  return HasRight(seat.steers(), group, [](const v1::SteerRight& right) { return GroupName(right.group()); });
}

bool CouldAllow(const v1::Seat& seat, const v1::Intent& intent) {
  const auto name_of = [](const v1::Control& control) { return control.name(); };
  if (intent.has_move()) return HasRight(seat.colliders(), intent.move().collider(), name_of);
  if (intent.has_drive()) return HasRight(seat.colliders(), intent.drive().collider(), name_of);
  if (intent.has_steer()) return MaySteer(seat, intent.steer().group());
  if (intent.has_strike()) return !seat.strikes().empty();
  if (intent.has_place()) return !seat.places().empty();
  if (intent.has_message()) return seat.has_messages();
  return HasRight(seat.spawns(), intent.spawn().group(),
                  [](const v1::SpawnRight& right) { return GroupName(right.particle().group()); });
}

void CheckBinding(const v1::Binding& binding, const v1::Seat& seat, const Checker& checker) {
  checker.Name("label", binding.label());
  if (!v1::Binding::Side_IsValid(binding.side())) checker.Refuse("side", "is none of CENTER, LEFT and RIGHT");
  checker.Entries("keys", binding.keys_size(), kMaxKeysOfBinding);
  for (const std::string& key : binding.keys()) {
    if (IsKey(key)) continue;
    checker.Refuse("keys", Quote(key) +
                               " is none of a to z, 0 to 9, up, left, down, right, space, enter, "
                               "left shift and right shift");
  }
  if (binding.has_stick() == binding.has_press() || (binding.has_stick() && binding.has_release()))
    checker.Refuse("", "needs either press, with or without release, or a stick");
  if (binding.has_stick() && binding.keys_size() % 4 != 0)
    checker.Refuse("keys", "come in fours for a stick: up, left, down and right");
  if (binding.has_stick() && !MaySteer(seat, binding.stick().group()))
    checker.Refuse("stick", "the seat has no right to steer that");
  const auto check = [&](std::string_view field, const v1::Intent& intent) {
    CheckIntent(intent, checker.In(field));
    if (!CouldAllow(seat, intent)) checker.Refuse(field, "the seat has no right to do that");
  };
  if (binding.has_press()) check("press", binding.press());
  if (binding.has_release()) check("release", binding.release());
}

// What belongs to one seat at most.
struct Claimed {
  Names seats;
  Names colliders;
  Names steered;
};

void CheckSeat(const v1::Seat& seat, const Known& known, Claimed& claimed, const Checker& checker) {
  RequireUniqueName("name", seat.name(), claimed.seats, checker);
  checker.Entries("colliders", seat.colliders_size(), kMaxRightsOfKind);
  for (int i = 0; i < seat.colliders_size(); ++i) {
    CheckControl(seat.colliders(i), known, checker.In("colliders", i));
    RequireUniqueName("name", seat.colliders(i).name(), claimed.colliders, checker.In("colliders", i));
  }
  checker.Entries("spawns", seat.spawns_size(), kMaxRightsOfKind);
  Names spawned;
  for (int i = 0; i < seat.spawns_size(); ++i) {
    CheckSpawnRight(seat.spawns(i), checker.In("spawns", i));
    RequireUniqueName("particle.group", GroupName(seat.spawns(i).particle().group()), spawned,
                      checker.In("spawns", i));
  }
  Names struck;
  Names placed;
  CheckGroupRights("strikes", seat.strikes(), CheckStrikeRight, known, struck, checker);
  CheckGroupRights("places", seat.places(), CheckPlaceRight, known, placed, checker);
  CheckGroupRights("steers", seat.steers(), CheckSteerRight, known, claimed.steered, checker);
  if (seat.messages().has_rate())
    checker.Number("messages.rate", seat.messages().rate(), kMinActRate, kMaxActRate);
  checker.Entries("bindings", seat.bindings_size(), kMaxBindings);
  for (int i = 0; i < seat.bindings_size(); ++i)
    CheckBinding(seat.bindings(i), seat, checker.In("bindings", i));
  checker.Text("help", seat.help(), kMaxLineBytes);
  CheckCamera(seat.camera(), checker.In("camera"));
}

}  // namespace

void CheckSeats(const v1::Scene& scene, const Known& known) {
  Claimed claimed;
  for (int i = 0; i < scene.seats_size(); ++i)
    CheckSeat(scene.seats(i), known, claimed, Checker().In("seats", i));
}

void CheckIntent(const v1::Intent& intent, const Checker& checker) {
  switch (intent.kind_case()) {
    case v1::Intent::kMove:
      checker.Name("move.collider", intent.move().collider());
      CheckPosition("move.position", intent.move().position(), checker);
      checker.Vector("move.rotation", intent.move().rotation(), -kMaxRotationDegrees, kMaxRotationDegrees);
      return checker.Number("move.seconds", intent.move().seconds(), 0, physics::kMaxLifetime);
    case v1::Intent::kSpawn:
      checker.Name("spawn.group", intent.spawn().group());
      CheckPosition("spawn.position", intent.spawn().position(), checker);
      return checker.Magnitude("spawn.velocity", intent.spawn().velocity(), physics::kMaxSpeed);
    case v1::Intent::kStrike:
      CheckPosition("strike.offset", intent.strike().offset(), checker);
      return checker.Magnitude("strike.impulse", intent.strike().impulse(), kMaxImpulse);
    case v1::Intent::kPlace:
      if (intent.place().position().empty()) checker.Refuse("place.position", "is needed");
      return CheckPosition("place.position", intent.place().position(), checker);
    case v1::Intent::kSteer:
      checker.Name("steer.group", intent.steer().group());
      checker.Magnitude("steer.force", intent.steer().force(), physics::kMaxForce);
      return checker.Magnitude("steer.torque", intent.steer().torque(), physics::kMaxForce);
    case v1::Intent::kDrive:
      checker.Name("drive.collider", intent.drive().collider());
      checker.Number("drive.to", intent.drive().to(), -kMaxRotationDegrees, kMaxRotationDegrees);
      return checker.Number("drive.speed", intent.drive().speed(),
                            intent.drive().has_to() ? 0 : -physics::kMaxSpeed, physics::kMaxSpeed);
    case v1::Intent::kMessage:
      return checker.Text("message", intent.message(), kMaxLineBytes);
    case v1::Intent::KIND_NOT_SET:
      checker.Refuse("",
                     "is empty: it needs a move, a spawn, a strike, a place, a steer, a drive or a message");
  }
}

void CheckChangeSeat(const v1::ChangeSeat& change, const Checker& checker) {
  checker.Name("seat", change.seat());
  checker.Text("status", change.status(), kMaxLineBytes);
  checker.Name("stand_in", change.stand_in());
  CheckCamera(change.camera(), checker.In("camera"));
}

void CheckSetPlayers(const v1::SetPlayers& players, const Checker& checker) {
  checker.Entries("players", players.players_size(), kMaxSeats);
  Names seats;
  for (int i = 0; i < players.players_size(); ++i) {
    const Checker at = checker.In("players", i);
    RequireUniqueName("seat", players.players(i).seat(), seats, at);
    at.Text("name", players.players(i).name(), kMaxMetadataValueBytes);
  }
}

}  // namespace carom
