// The crowd: the particles that can meet other particles. For one tick each has a proxy, a compact copy of
// what the broad phase, the impacts and the solver read.
//
// Times are seconds since the start of the tick.
#pragma once

#include <cstdint>
#include <span>

#include "server/core/base/prefetch.h"
#include "server/core/physics/crowd/index_pair.h"
#include "server/core/physics/execution/working_memory.h"
#include "server/core/physics/storage/particle_store.h"
#include "server/core/physics/sweep/swept_integrator.h"

namespace carom::physics {

enum class ProxyMode : std::uint8_t {
  kFree,     // Moved by a SweptIntegrator, from impact to impact.
  kStuck,    // Moved by a SweptIntegrator with its collider. No impact moves it.
  kJoining,  // Free until the pile's next substep, and then piled.
  kPiled,    // Moved by the PileSolver. Within a window its segment is stale: see PileBoundary::Watch.
  kAsleep,
  kInactive,  // Removed, or carried to the end of the tick by a collider.
};

struct alignas(2 * kCacheLine) BallProxy {
  TickSegment segment;
  double radius = 0;
  double inverse_mass = 0;
  const Material* material = nullptr;
  Slot slot = 0;
  std::uint32_t version = 0;        // Rises from 1 with every new path, and so outdates earlier predictions.
  std::uint16_t quick_impacts = 0;  // How many quick impacts it has had in a row. See kCollapseTravel.
  Group group = 0;
  ProxyMode mode = ProxyMode::kFree;
  // The ball flies freely, under forces with a closed form and with no sensor or part in the world. Impacts
  // are resolved on one thread, so that of a ballistic proxy changes only its segment. The proxy is then
  // ahead of the particle, which catches up when it is next needed, mostly on all threads.
  bool is_ballistic = false;
  bool is_ahead_of_particle = false;
  bool is_far_from_colliders = false;  // While it is ahead: its next segment needs no sweep.

  [[nodiscard]] geometry::Arc At(double time) const { return segment.arc.From(time - segment.start); }
  [[nodiscard]] bool IsInPile() const { return mode == ProxyMode::kPiled || mode == ProxyMode::kAsleep; }
  [[nodiscard]] bool IsAwake() const {
    return mode == ProxyMode::kPiled || segment.end < geometry::kInfinity ||
           segment.arc.velocity != Vec3{0} || segment.arc.acceleration != Vec3{0};
  }
  [[nodiscard]] bool IsSwept() const { return mode <= ProxyMode::kJoining; }
};

using ProxyIndex = std::uint32_t;

using ProxyPair = IndexPair;

struct Proxies {
  Proxies(const TickContext& tick_context, ParticleStore& store) : context(tick_context), particles(store) {}

  [[nodiscard]] BallProxy& operator[](ProxyIndex index) { return list[index]; }
  [[nodiscard]] const BallProxy& operator[](ProxyIndex index) const { return list[index]; }
  [[nodiscard]] std::size_t size() const { return list.size(); }
  [[nodiscard]] const geometry::Space& space() const { return context.flight.space(); }
  [[nodiscard]] Particle& ParticleOf(ProxyIndex index) {
    if (list[index].is_ahead_of_particle) CatchUp(index);
    return particles[list[index].slot];
  }
  [[nodiscard]] Vec3& SpinOf(ProxyIndex index) { return particles[list[index].slot].spin; }
  // The particle without catching it up, so its path and its segment may be out of date.
  [[nodiscard]] const Particle& Read(ProxyIndex index) const { return particles.Read(list[index].slot); }
  [[nodiscard]] const PairRule& RuleBetween(ProxyIndex a, ProxyIndex b) const {
    return context.colliders.rules().Between(list[a].group, list[b].group);
  }
  [[nodiscard]] Material MaterialBetween(ProxyIndex a, ProxyIndex b) const {
    return MaterialOf(RuleBetween(a, b), *list[a].material, *list[b].material);
  }

  // The unit vector along `offset`. Particles at one point part in a direction that their ids decide.
  [[nodiscard]] Vec3 NormalBetween(ProxyPair pair, const Vec3& offset) const;

  // Whether the two touch, and are pressed together so that they would only chatter.
  [[nodiscard]] bool IsLasting(ProxyPair pair, double time) const;

  // Of two that meet under a rule that absorbs, the one that goes.
  [[nodiscard]] ProxyIndex Absorbed(ProxyIndex a, ProxyIndex b) const {
    const Particle& first = Read(a);
    const Particle& second = Read(b);
    return (first.body.mass != second.body.mass ? first.body.mass < second.body.mass : first.id > second.id)
               ? a
               : b;
  }

  // Calls visit(pair) for each, with the proxies fetched ahead.
  template <class Visit>
  void ForEachOf(std::span<const ProxyPair> pairs, const Visit& visit) const {
    constexpr std::size_t kAhead = 6;
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      if (index + kAhead < pairs.size()) {
        FetchAll(list[pairs[index + kAhead].a]);
        FetchAll(list[pairs[index + kAhead].b]);
      }
      visit(pairs[index]);
    }
  }

  // Makes proxies afresh, from `first` on, of the particles in these slots. `due` has all slots that are due,
  // in ascending order. Returns whether any of them is awake.
  bool Load(ProxyIndex first, std::span<const Slot> slots, std::span<const Slot> due,
            SweptIntegrator& integrator);
  // Updates the proxy from what the integrator has done to its particle.
  void Refresh(ProxyIndex index, const SweptIntegrator& integrator);
  // Starts a segment of no length at `time`. The caller then calls SetVelocity, and either
  // TryStayingBallistic succeeds or the caller finishes the segment.
  void Interrupt(ProxyIndex index, SweptIntegrator& integrator, double time);
  void SetVelocity(ProxyIndex index, const Vec3& velocity);
  // Succeeds if the proxy is ahead of its particle, and meets no collider in the rest of the tick.
  [[nodiscard]] bool TryStayingBallistic(ProxyIndex index);
  // The arc of ballistic flight from a state at `time`, for the rest of the tick.
  [[nodiscard]] geometry::Arc BallisticArc(const Vec3& position, const Vec3& velocity, double time) const {
    // Ballistic flight is the same for every body.
    return {position, velocity,
            context.flight.Acceleration(StoredBody{}, {.velocity = velocity}, context.tick_seconds() - time)};
  }
  // Whether the proxy would get from `time` to the end of the tick on `arc`.
  [[nodiscard]] bool ClearsColliders(ProxyIndex index, const geometry::Arc& arc, double time) const;
  // Whether `arc` stays far from all colliders for the whole of a segment that follows an impact.
  [[nodiscard]] bool StaysFarFromColliders(const geometry::Arc& arc, double radius) const;
  // Holds the proxy where it is at `time`, with its velocity kept, for the pile to take up.
  void Freeze(ProxyIndex index, SweptIntegrator& integrator, double time);
  // Makes a proxy that is free, joining or frozen a piled one as of `time`, unless a sensor absorbs it.
  void PileUp(ProxyIndex index, SweptIntegrator& integrator, double time);
  void Remove(ProxyIndex index);
  // Queues a free proxy to join the pile before its next substep.
  void Join(ProxyIndex index) {
    if (list[index].mode != ProxyMode::kFree) return;
    GiveToPile(index, ProxyMode::kJoining);
    joining.push_back(index);
  }
  // The one way to make a proxy joining or piled. Threads may do it for different proxies at once.
  void GiveToPile(ProxyIndex index, ProxyMode mode) {
    list[index].mode = mode;
    touched[index] = 1;
    if (!may_pile) may_pile = true;
  }

  const TickContext& context;
  ParticleStore& particles;
  ScratchVector<BallProxy> list;  // In the order of their slots.
  // Most proxies just fly through the tick. Only those that are marked here have any progress, and need be
  // looked at again when it ends.
  ScratchVector<std::uint8_t> touched;
  ScratchVector<TickProgress> progress;
  ScratchVector<ProxyIndex> joining;  // Queued by Join. Some may have been frozen, stuck or removed since.
  // Some proxy has been in a pile, or joining one, in this tick. In a gas, this spares two passes over them
  // all.
  std::atomic<bool> may_pile = false;

 private:
  [[nodiscard]] bool AllowsBallistic() const;
  [[nodiscard]] double UnsweptSegmentSeconds() const;
  void LoadUnusual(ProxyIndex index, SweptIntegrator& integrator);
  void CatchUp(ProxyIndex index);
};

// min(value, 0), but sure to have no branch: neighbours part as often as they close.
[[nodiscard]] inline double NegativePart(double value) { return 0.5 * (value - std::abs(value)); }

// Makes a particle of a sleeping pile a piled one, as of `offset` seconds after `tick`.
void Wake(Particle& particle, Tick tick, double offset = 0);

}  // namespace carom::physics
