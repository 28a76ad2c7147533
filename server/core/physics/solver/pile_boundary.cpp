#include "server/core/physics/solver/pile_boundary.h"

#include "server/core/physics/crowd/tuning.h"

namespace carom::physics {
namespace {

// A body's new reach allows for this many times its travel in the rest of the window, and this share of its
// radius. It is generous, so that a body seldom needs a third.
constexpr double kWidenedTravel = 1.5;
constexpr double kWidenedMargin = 0.3;

// A proxy is added to the solver this many substeps before it would meet a body, which may speed up
// meanwhile.
constexpr double kAdmissionSubsteps = 1.5;

// A free proxy that an impact turns towards a solver body within a substep waits there, while the body goes
// on into it. So a body that such a proxy could reach moves by no more than this in a substep.
constexpr double kBoundaryStepLimit = 0.035;

double SubstepRateBeside(const SolverBody& body, const Vec3& offset, const Vec3& velocity, double radius,
                         double seconds) {
  const double speed = glm::length(body.velocity);
  const double reach = body.radius + radius + (speed + glm::length(velocity)) * seconds;
  const bool is_near = geometry::SquaredLength(offset) < reach * reach;
  return is_near ? speed / (kBoundaryStepLimit * ContactSize(body.radius, radius)) : 0;
}

}  // namespace

bool IsAboutToTouch(const geometry::Arc& arc, double first_radius, double second_radius, double seconds) {
  const Vec3 move = arc.PositionAt(seconds) - arc.position;
  const double squared = geometry::SquaredLength(move);
  const double share = squared == 0 ? 0 : std::clamp(-glm::dot(arc.position, move) / squared, 0.0, 1.0);
  // Balls that pass or part briskly do not lie against each other.
  const double slack =
      std::max(kPileGap / 2 * ContactSize(first_radius, second_radius) - std::sqrt(squared), 0.0);
  const double near = first_radius + second_radius + slack;
  return geometry::SquaredLength(arc.position + share * move) < near * near;
}

void PileBoundary::Begin(double end) {
  end_ = end;
  has_stepped_ = false;
  pairs_.clear();
  added_constraints_.clear();
  disturbed_.clear();
  if (!solver_.is_running()) return;
  const SolverBodies& bodies = solver_.bodies();
  for (const auto& [a, b] : broad_phase_.approaching()) {
    const std::uint32_t first = bodies.BodyOf(a);
    const std::uint32_t second = bodies.BodyOf(b);
    if ((first == SolverBodies::kNone) == (second == SolverBodies::kNone)) continue;
    const ProxyIndex outsider = first == SolverBodies::kNone ? a : b;
    pairs_.push_back({outsider, proxies_[outsider].version, std::min(first, second)});
  }
}

void PileBoundary::Watch(ProxyIndex outsider, ProxyIndex piled) {
  const std::uint32_t index = solver_.bodies().BodyOf(piled);
  if (index == SolverBodies::kNone) return;
  const SolverBody& body = solver_.bodies()[index];
  proxies_[piled].segment = {{body.position, body.velocity}, solver_.now(), solver_.now()};
  pairs_.push_back({outsider, proxies_[outsider].version, index});
}

bool PileBoundary::Admit(double now) {
  if (has_stepped_ && (solver_.has_rider() || !neighbours_.HasRoomFor(solver_.escaping().size())))
    return false;
  for (const ProxyIndex proxy : std::exchange(proxies_.joining, {})) AddToSolver(proxy, now);
  if (!solver_.is_running()) return true;
  widened_ = 0;
  has_stepped_ = true;
  AdmitNearby(now);
  return disturbed_.empty();
}

void PileBoundary::AdmitNearby(double now) {
  const SolverBodies& bodies = solver_.bodies();
  const double longest = std::max(solver_.control().longest(), solver_.control().substep().seconds);
  const double seconds = kAdmissionSubsteps * std::min(longest, end_ - now);
  const bool is_large = bodies.listed() >= kLeastBallsToJoinEarly;
  std::size_t kept = 0;
  // Both lists grow as proxies are added to the solver.
  for (std::size_t next = 0; next < pairs_.size() || widened_ < solver_.escaping().size();) {
    if (widened_ < solver_.escaping().size()) {
      Widen(solver_.escaping()[widened_++], now);
      continue;
    }
    const Pair pair = pairs_[next++];
    const BallProxy& outsider = proxies_[pair.outsider];
    if (outsider.version != pair.version || bodies.BodyOf(pair.outsider) != SolverBodies::kNone ||
        outsider.mode == ProxyMode::kInactive) {
      continue;
    }
    const SolverBody& body = bodies[pair.body];
    const geometry::Arc arc = outsider.At(now);
    const Vec3 offset = proxies_.space().Offset(arc.position, body.position);
    const double substep_rate = SubstepRateBeside(body, offset, arc.velocity, outsider.radius, seconds);
    const bool joins_early = is_large && outsider.mode == ProxyMode::kFree && substep_rate * longest > 1;
    if (!joins_early &&
        !IsAboutToTouch({offset, arc.velocity - body.velocity}, outsider.radius, body.radius, seconds)) {
      pairs_[kept++] = pair;
      solver_.control().AskFor(substep_rate);
    } else if (outsider.mode == ProxyMode::kAsleep) {
      disturbed_.push_back(pair.outsider);
    } else {
      AddToSolver(pair.outsider, now);
    }
  }
  pairs_.resize(kept);
}

void PileBoundary::AddToSolver(ProxyIndex proxy, double now) {
  const ProxyMode mode = proxies_[proxy].mode;
  if (solver_.bodies().BodyOf(proxy) != SolverBodies::kNone) return;
  // A proxy may have stuck to a collider since it asked to join, and a stuck one cannot start a pile.
  if (mode == ProxyMode::kStuck && !solver_.is_running()) return;
  proxies_.PileUp(proxy, integrator_, now);
  if (proxies_[proxy].mode == ProxyMode::kInactive) return;
  neighbours_.MarkDirty(proxy);
  solver_.Add(proxy, neighbours_.ReachOf(proxy), now);
  Connect(solver_.bodies().BodyOf(proxy));
}

void PileBoundary::Widen(std::uint32_t index, double now) {
  const SolverBody& body = solver_.bodies()[index];
  const double reach_left =
      kWidenedMargin * body.radius + kWidenedTravel * glm::length(body.velocity) * (end_ - now);
  neighbours_.Widen(solver_.bodies().owners[index].proxy, {body.position, body.radius + reach_left});
  solver_.SetReachLeft(index, reach_left);
  Connect(index);
}

// Adds a constraint between the body and each neighbour in the solver, and watches the other neighbours.
void PileBoundary::Connect(std::uint32_t body) {
  const SolverBodies& bodies = solver_.bodies();
  const bool can_move = bodies[body].inverse_mass > 0;
  neighbours_.ForEach(bodies.owners[body].proxy, [&](ProxyIndex neighbour) {
    const std::uint32_t other = bodies.BodyOf(neighbour);
    if (other == SolverBodies::kNone) {
      if (can_move) pairs_.push_back({neighbour, proxies_[neighbour].version, body});
    } else if ((can_move || bodies[other].inverse_mass > 0) && !HasConstraint(body, other) &&
               added_constraints_.insert(std::uint64_t{std::min(body, other)} << 32 | std::max(body, other))
                   .second) {
      solver_.AddConstraint({body, other});
    }
  });
}

// Whether the two have had a constraint since the window opened.
bool PileBoundary::HasConstraint(std::uint32_t first, std::uint32_t second) const {
  const SolverBodies& bodies = solver_.bodies();
  return std::max(first, second) < bodies.listed() &&
         broad_phase_.AreWithinReach({bodies.owners[first].proxy, bodies.owners[second].proxy});
}

}  // namespace carom::physics
