// One contact in a pile, and one round of sequential impulses on it.
#pragma once

#include <cstdint>

#include "server/physics/grip.h"
#include "server/physics/particle.h"

namespace carom::physics {

// A ball as the solver sees it. A wall is one with no inverse mass, and the negative of the ball's radius.
struct Grain {
  Vec3 velocity{0};
  Vec3 spin{0};
  double inverse_mass = 0;
  double radius = 0;
  double inverse_inertia = 0;
  Vec3 position{0};
  Vec3 earlier_velocity{0};  // Before this substep.
  Vec3 shift{0};             // Out of overlaps, in this substep. It is no velocity, and so no energy.
};

// Impulses are those of one substep, on `a`.
struct Link {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  bool active = false;
  bool struck = false;  // An impact begins in this substep.
  Response response = Response::kBounce;
  double gap = 0;
  double least_rate = 0;  // The gap must open at least this fast.
  Vec3 normal{0};         // Points at a.
  double load = 0;
  Vec3 friction{0};
  Vec3 torque{0};
  Material material;

  void Release() {
    load = 0;
    friction = torque = Vec3{0};
  }

  // Decides what the substep must achieve, and applies the impulses of the last one as a first guess.
  // Slower approaches than `lasting_speed` do not rebound.
  void Begin(Grain& first, Grain& second, double seconds, double lasting_speed) {
    const double closing = glm::dot(second.earlier_velocity - first.earlier_velocity, normal);
    struck = load == 0 && closing > lasting_speed && closing * seconds >= gap;
    least_rate = struck ? material.restitution * closing : -std::max(gap, 0.0) / seconds;
    if (struck && least_rate < lasting_speed) least_rate = -std::max(gap, 0.0) / seconds;
    if (load == 0) return;
    friction = geometry::Across(friction, normal);
    Push(first, second, load, friction);
    if (torque != Vec3{0}) Twist(first, second, torque);
  }

  void Solve(Grain& first, Grain& second) {
    const double mass = 1 / (first.inverse_mass + second.inverse_mass);
    const Vec3 relative = first.velocity - second.velocity;
    const double rate = glm::dot(relative, normal);
    const double pressed = std::max((least_rate - rate) * mass, -load);
    if (pressed == 0 && load == 0) return;
    load += pressed;

    Vec3 rubbed{0};
    if (material.friction > 0) {
      const Vec3 slip = relative - rate * normal +
                        glm::cross(normal, first.radius * first.spin + second.radius * second.spin);
      const Vec3 total =
          geometry::Shortened(friction - slip * (mass / (1 + 1 / kInertiaShare)), material.friction * load);
      rubbed = total - friction;
      friction = total;
    }
    Push(first, second, pressed, rubbed);
    if (material.rolling_resistance > 0 || material.spinning_resistance > 0) Resist(first, second);
  }

 private:
  void Push(Grain& first, Grain& second, double along, const Vec3& across) const {
    const Vec3 impulse = along * normal + across;
    const Vec3 twist = glm::cross(across, normal);
    first.velocity += impulse * first.inverse_mass;
    first.spin += twist * (first.radius * first.inverse_inertia);
    second.velocity -= impulse * second.inverse_mass;
    second.spin += twist * (second.radius * second.inverse_inertia);
  }

  static void Twist(Grain& first, Grain& second, const Vec3& twist) {
    first.spin += twist * first.inverse_inertia;
    second.spin -= twist * second.inverse_inertia;
  }

  void Resist(Grain& first, Grain& second) {
    const double radius =
        second.radius < 0 ? first.radius : first.radius * second.radius / (first.radius + second.radius);
    const double lever = kResistanceLever * radius * load;
    const Vec3 wanted =
        torque - (first.spin - second.spin) / (first.inverse_inertia + second.inverse_inertia);
    const double most_spinning = lever * material.spinning_resistance;
    Vec3 total = std::clamp(glm::dot(wanted, normal), -most_spinning, most_spinning) * normal;
    if (material.rolling_resistance > 0)
      total += geometry::Shortened(geometry::Across(wanted, normal), lever * material.rolling_resistance);
    Twist(first, second, total - torque);
    torque = total;
  }
};

}  // namespace carom::physics
