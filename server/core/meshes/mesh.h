// A stored mesh, and the shapes made from it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "server/core/base/memory_budget.h"
#include "server/core/geometry/shapes.h"
#include "server/core/meshes/resource.h"

namespace carom {

// How a collider uses a mesh.
struct MeshForm {
  geometry::Vec3 scale{1};
  double smooth = 0;  // Degrees.

  [[nodiscard]] std::array<double, 4> Key() const { return {scale.x, scale.y, scale.z, smooth}; }
};

// Colliders with the same mesh and form share one shape, in whichever sessions they are. A shape keeps
// its mesh alive. Safe on any thread.
class Mesh : public Resource, public std::enable_shared_from_this<Mesh> {
 public:
  // The arrays must be valid, and `reservation` must cover them.
  Mesh(std::vector<double> vertices, std::vector<std::uint32_t> triangles, std::string hash,
       MemoryReservation reservation);

  [[nodiscard]] std::span<const double> vertices() const { return vertices_; }
  [[nodiscard]] std::span<const std::uint32_t> triangles() const { return triangles_; }
  [[nodiscard]] std::size_t size_bytes() const override {
    return vertices().size_bytes() + triangles().size_bytes();
  }
  // The largest distance from the origin along each axis.
  [[nodiscard]] const geometry::Vec3& reach() const { return reach_; }

  // Returns null unless the shape is in use already. Never waits for a build.
  [[nodiscard]] geometry::ShapePtr FindShape(const MeshForm& form) const;
  // May take seconds. `reservation` must cover the shape.
  [[nodiscard]] geometry::ShapePtr BuildShape(const MeshForm& form, MemoryReservation reservation) const;

 private:
  struct Built;
  using FormKey = std::array<double, 4>;

  std::vector<double> vertices_;
  std::vector<std::uint32_t> triangles_;
  geometry::Vec3 reach_{0};
  mutable std::mutex build_mutex_;
  mutable std::mutex shapes_mutex_;
  mutable std::map<FormKey, std::weak_ptr<const geometry::Shape>> shapes_;
};

using MeshPtr = std::shared_ptr<const Mesh>;

struct ShapeOrder {
  MeshPtr mesh;
  MeshForm form;
};

// Builds each distinct shape once. Throws a StatusError, before it builds any, if they do not all fit.
[[nodiscard]] std::vector<geometry::ShapePtr> BuildShapes(std::vector<ShapeOrder> orders,
                                                          MemoryBudget& budget);

}  // namespace carom
