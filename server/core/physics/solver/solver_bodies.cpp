#include "server/core/physics/solver/solver_bodies.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include "server/core/physics/execution/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kLoadsPerRun = 1024;
constexpr std::size_t kLoadsAhead = 12;

}  // namespace

void SolverBodies::Clear() {
  order_.clear();
  owners.clear();
  body_of_.clear();
}

void SolverBodies::List(Proxies& proxies, BroadPhase& broad_phase, double start,
                        ScratchVector<IndexPair>& pairs) {
  Clear();
  pairs.clear();
  is_piled_.resize(proxies.size());
  InRuns(proxies.size(), 4 * kLoadsPerRun, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (auto index = static_cast<ProxyIndex>(first); index < last; ++index)
      is_piled_[index] = proxies[index].mode == ProxyMode::kPiled ? 1 : 0;
  });
  for (ProxyIndex index = 0; index < proxies.size(); ++index) {
    if (is_piled_[index] != 0) order_.push_back(index);
  }
  if (order_.empty()) return;
  broad_phase.FindWithinReach(is_piled_, pairs);
  Sort(broad_phase);

  owners.resize(order_.size());
  list.resize(size());
  body_of_.resize(proxies.size(), kNone);
  InRuns(size(), kLoadsPerRun, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    const auto proxy_of = [&](std::size_t body) { return static_cast<ProxyIndex>(order_[body]); };
    for (auto body = static_cast<std::uint32_t>(first); body < last; ++body) {
      if (body + kLoadsAhead < last) {
        FetchAll(proxies[proxy_of(body + kLoadsAhead)]);
        Fetch(&broad_phase.BoundOf(proxy_of(body + kLoadsAhead)));
        FetchAll(proxies.Read(proxy_of(body + 3 * kLoadsAhead / 4)));
        // The undo log copies these.
        if (const auto& far = proxies.Read(proxy_of(body + kLoadsAhead / 2)).extras) FetchAll(*far);
        if (const auto& near = proxies.Read(proxy_of(body + kLoadsAhead / 4)).extras)
          near->PrefetchWarmStarts();
      }
      const ProxyIndex index = proxy_of(body);
      Load(body, proxies, index, broad_phase.BoundOf(index).Within(Closeness::kReach), start);
      // A body in a heap lacks neighbours anyway, and must not ask for a wider reach in every substep.
      if (broad_phase.HasTooMany(index)) list[body].reach_left = geometry::kInfinity;
    }
  });
  for (auto& [a, b] : pairs) {
    const std::uint32_t first = body_of_[a];
    const std::uint32_t second = body_of_[b];
    a = std::min(first, second);
    b = std::max(first, second);
  }
}

std::uint32_t SolverBodies::AddPadding() {
  owners.emplace_back();
  list.resize(size());
  list.back() = {};
  return static_cast<std::uint32_t>(size() - 1);
}

std::uint32_t SolverBodies::Add(Proxies& proxies, ProxyIndex proxy, const BoundingSphere& reach,
                                double time) {
  const std::uint32_t body = AddPadding();
  body_of_.resize(proxies.size(), kNone);
  Load(body, proxies, proxy, reach, time);
  return body;
}

inline void SolverBodies::Load(std::uint32_t body, Proxies& proxies, ProxyIndex index,
                               const BoundingSphere& reach, double time) {
  const BallProxy& proxy = proxies[index];
  Particle& particle = proxies.ParticleOf(index);
  const geometry::Arc now = proxy.mode == ProxyMode::kPiled ? particle.path.arc : proxy.At(time);
  body_of_[index] = body;
  owners[body] = {index, proxy.group, particle.id, proxy.material, &particle, &particle.MakeExtras()};
  list[body] = {
      .velocity = now.velocity,
      .rim_spin = particle.spin * proxy.radius,
      .inverse_mass = proxy.inverse_mass,
      .inverse_radius = 1 / proxy.radius,
      .position = now.position,
      .earlier_velocity = now.velocity,
      .radius = proxy.radius,
      .reach_left = reach.radius - proxy.radius - proxies.space().Distance(now.position, reach.centre)};
}

void SolverBodies::Sort(const BroadPhase& broad_phase) {
  const auto place_of = [&](std::uint64_t entry) -> const Vec3& {
    return broad_phase.BoundOf(static_cast<ProxyIndex>(entry)).centre;
  };
  geometry::Bounds bounds;
  for (const std::uint64_t entry : order_) bounds.Grow(place_of(entry));
  const Vec3 size = bounds.high - bounds.low;
  const int axis = size.y >= size.x && size.y >= size.z ? 1 : (size.x >= size.z ? 0 : 2);
  const double scale = 0x1p31 / std::max(size[axis], kMinRadius);
  for (std::uint64_t& entry : order_)
    entry |= std::uint64_t{static_cast<std::uint32_t>((place_of(entry)[axis] - bounds.low[axis]) * scale)}
             << 32;
  boost::sort::spreadsort::integer_sort(order_.begin(), order_.end());
}

}  // namespace carom::physics
