#include "server/core/meshes/mesh.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "server/core/base/long_work.h"
#include "server/core/validation/limits.h"

namespace carom {

// Owns a shape, and takes it off its mesh's list when its last user has gone.
struct Mesh::Built {
  Built(MeshPtr source, const FormKey& form, geometry::ShapePtr made, MemoryReservation memory)
      : mesh(std::move(source)), key(form), reservation(std::move(memory)), shape(std::move(made)) {}
  ~Built() {
    const std::lock_guard lock(mesh->shapes_mutex_);
    const auto entry = mesh->shapes_.find(key);
    if (entry != mesh->shapes_.end() && entry->second.expired()) mesh->shapes_.erase(entry);
  }

  MeshPtr mesh;
  FormKey key;
  MemoryReservation reservation;
  geometry::ShapePtr shape;
};

Mesh::Mesh(std::vector<double> vertices, std::vector<std::uint32_t> triangles, std::string hash,
           MemoryReservation reservation)
    : Resource(std::move(hash), std::move(reservation)),
      vertices_(std::move(vertices)),
      triangles_(std::move(triangles)) {
  for (std::size_t i = 0; i < vertices_.size(); i += 3) {
    reach_ = glm::max(reach_, glm::abs(geometry::Vec3{vertices_[i], vertices_[i + 1], vertices_[i + 2]}));
  }
}

geometry::ShapePtr Mesh::FindShape(const MeshForm& form) const {
  const std::lock_guard lock(shapes_mutex_);
  const auto entry = shapes_.find(form.Key());
  return entry == shapes_.end() ? nullptr : entry->second.lock();
}

geometry::ShapePtr Mesh::BuildShape(const MeshForm& form, MemoryReservation reservation) const {
  const std::lock_guard building(build_mutex_);
  if (geometry::ShapePtr shape = FindShape(form)) return shape;

  const FormKey key = form.Key();
  geometry::ShapePtr made = geometry::MakeShape({.kind = geometry::ShapeSpec::Kind::kMesh,
                                                 .size = form.scale,
                                                 .mesh = hash(),
                                                 .crease_degrees = form.smooth},
                                                vertices_, triangles_);
  const auto built =
      std::make_shared<const Built>(shared_from_this(), key, std::move(made), std::move(reservation));
  geometry::ShapePtr shape(built, built->shape.get());
  const std::lock_guard lock(shapes_mutex_);
  shapes_[key] = shape;
  return shape;
}

std::vector<geometry::ShapePtr> BuildShapes(std::vector<ShapeOrder> orders, MemoryBudget& budget) {
  const auto key = [](const ShapeOrder& order) { return std::tuple(order.mesh.get(), order.form.Key()); };
  std::ranges::sort(orders, {}, key);
  orders.erase(std::unique(orders.begin(), orders.end(),
                           [&](const ShapeOrder& a, const ShapeOrder& b) { return key(a) == key(b); }),
               orders.end());

  std::vector<MemoryReservation> reservations;
  std::size_t all_triangles = 0;
  for (const ShapeOrder& order : orders) {
    const std::size_t triangles = order.mesh->triangles().size() / 3;
    const std::size_t each = order.form.smooth > 0 ? kSmoothShapeBytesPerTriangle : kShapeBytesPerTriangle;
    reservations.emplace_back(budget, kRecordBytes + triangles * each, "a mesh at a new scale");
    all_triangles += triangles;
  }
  const LongWork long_work(all_triangles);
  std::vector<geometry::ShapePtr> shapes;
  shapes.reserve(orders.size());
  for (std::size_t i = 0; i < orders.size(); ++i) {
    shapes.push_back(orders[i].mesh->BuildShape(orders[i].form, std::move(reservations[i])));
  }
  return shapes;
}

}  // namespace carom
