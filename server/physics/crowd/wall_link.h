// A contact of a ball in a pile with a collider, and one round of sequential impulses on it.
#pragma once

#include "server/physics/crowd/grain.h"
#include "server/physics/grip.h"

namespace carom::physics {

// Impulses are those of one substep.
struct WallLink {
  Contact contact;
  bool struck = false;    // An impact begins in this substep.
  double least_rate = 0;  // The gap must open at least this fast.
  double load = 0;
  Vec3 friction{0};
  Vec3 torque{0};

  void Release() {
    load = 0;
    friction = torque = Vec3{0};
  }

  // Decides what the substep must achieve, and applies the impulses of the last one as a first guess.
  // Slower approaches than `lasting_speed` do not rebound.
  void Begin(Grain& grain, double seconds, double lasting_speed) {
    const double closing = -contact.Rate(grain.earlier_velocity);
    const double rebound = contact.material.restitution * closing;
    struck = load == 0 && closing > lasting_speed && closing * seconds >= contact.touch.gap;
    least_rate = struck && rebound >= lasting_speed ? rebound : -std::max(contact.touch.gap, 0.0) / seconds;
    if (load == 0) return;
    friction = geometry::Across(friction, contact.touch.normal);
    Push(grain, load, friction);
    Twist(grain, torque);
  }

  void Solve(Grain& grain) {
    const Vec3& normal = contact.touch.normal;
    const Material& material = contact.material;
    const double mass = 1 / grain.inverse_mass;
    const double pressed = std::max((least_rate - contact.Rate(grain.velocity)) * mass, -load);
    if (pressed == 0 && load == 0) return;
    load += pressed;

    const Vec3 before = friction;
    if (material.friction > 0) {
      const Vec3 slip = geometry::Across(grain.velocity - contact.surface_velocity, normal) +
                        glm::cross(normal, RollOver(grain));
      friction = geometry::Shortened(friction - slip * (mass / (1 + kRollGain)), material.friction * load);
    }
    Push(grain, pressed, friction - before);
    if (material.rolling_resistance > 0 || material.spinning_resistance > 0) Resist(grain, mass);
  }

 private:
  [[nodiscard]] Vec3 RollOver(const Grain& grain) const {
    return grain.roll - grain.radius * contact.surface_spin;
  }

  void Push(Grain& grain, double along, const Vec3& across) const {
    grain.velocity += (along * contact.touch.normal + across) * grain.inverse_mass;
    grain.roll += glm::cross(across, contact.touch.normal) * (kRollGain * grain.inverse_mass);
  }

  static void Twist(Grain& grain, const Vec3& twist) {
    grain.roll += twist * (kRollGain * grain.inverse_mass * grain.inverse_radius);
  }

  void Resist(Grain& grain, double mass) {
    const Vec3& normal = contact.touch.normal;
    const double lever = kResistanceLever * grain.radius * load;
    const Vec3 wanted = torque - RollOver(grain) * (kInertiaShare * mass * grain.radius);
    const double most_spinning = lever * contact.material.spinning_resistance;
    const Vec3 total =
        std::clamp(glm::dot(wanted, normal), -most_spinning, most_spinning) * normal +
        geometry::Shortened(geometry::Across(wanted, normal), lever * contact.material.rolling_resistance);
    Twist(grain, total - torque);
    torque = total;
  }
};

}  // namespace carom::physics
