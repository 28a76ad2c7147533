// The ranges within which the simulation keeps its promises. Callers check their input against them.
#pragma once

#include <cstddef>

namespace carom::physics {

// Metres, on each axis; also the largest size of a shape. Rounding at this distance is still far
// below the smallest radius. A particle that flies beyond it is removed.
inline constexpr double kMaxCoordinate = 1e7;
inline constexpr double kMinRadius = 1e-6;  // Metres; also the smallest size of a primitive.
inline constexpr double kMaxRadius = 1e6;
inline constexpr double kMinMass = 1e-30;  // Kilograms.
inline constexpr double kMaxMass = 1e30;
// Metres a second, for particles and the wind. A bounce or an impulse that would exceed it is capped.
inline constexpr double kMaxSpeed = 1e6;
inline constexpr double kMaxSpin = 1e9;                      // Radians a second.
inline constexpr double kMaxGravity = 1e6;                   // Metres a second squared.
inline constexpr double kMaxForce = kMaxMass * kMaxGravity;  // And torque.
inline constexpr double kMaxDrag = 1e4;                      // Per second.
inline constexpr double kMaxRestitution = 100;
inline constexpr double kMaxFriction = 100;    // Also for rolling and spinning resistance.
inline constexpr double kMaxAirDensity = 1e5;  // Kilograms a cubic metre.
inline constexpr double kMaxAirCoefficient = 100;
inline constexpr double kMaxAttraction = 1e21;   // m³/s², of either sign.
inline constexpr double kMaxColliderSpin = 1e3;  // Radians a second.
inline constexpr double kMaxEmitterRate = 1e6;   // Particles a second.
inline constexpr double kMaxLifetime = 1e9;      // Seconds.
inline constexpr double kMaxTemperature = 1e40;  // Joules.
inline constexpr double kMaxFrequency = 1e6;     // Hertz.

// A part's mass or moment of inertia; and its forces, stiffness and damping.
inline constexpr double kMinInertia = 1e-40;
inline constexpr double kMaxJointQuantity = 1e44;
// In periodic space, no ball is wider than this share of a period, so two touch in only one way.
inline constexpr double kMaxWidthInPeriods = 0.5;
inline constexpr double kMinTickRate = 1;
inline constexpr double kMaxTickRate = 10'000;

inline constexpr std::size_t kMaxParticles = 10'000'000;
inline constexpr std::size_t kMaxColliders = 100'000;
inline constexpr std::size_t kMaxGroups = 256;
inline constexpr std::size_t kMaxFields = 64;  // Attractors, and likewise regions of wind.
inline constexpr std::size_t kMaxEmitters = 1000;
inline constexpr std::size_t kMaxReflections = 4096;  // Of one probe.

// A tick takes this many filters, and keeps this many events for each. The rest are counted as dropped.
inline constexpr std::size_t kMaxEventFilters = 8;
inline constexpr std::size_t kMaxEventsPerTick = 2'000'000;

}  // namespace carom::physics
