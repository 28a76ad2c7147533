// Makes the shapes of a predicted world, and keeps the meshes for them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "server/core/geometry/shapes.h"

namespace carom::prediction {

class ShapeStore {
 public:
  // Returns null if the spec is out of range, or its mesh is missing.
  [[nodiscard]] geometry::ShapePtr Make(const geometry::ShapeSpec& spec);
  // Returns false, and keeps nothing, if the arrays are no mesh.
  [[nodiscard]] bool AddMesh(const std::string& name, std::vector<double> vertices,
                             std::vector<std::uint32_t> triangles);

  // A whole world is about to be read. Meshes that it does not use may be dropped afterwards.
  void BeginWorld();
  // The names of the meshes that Make has lacked since BeginWorld, and still lacks.
  [[nodiscard]] const std::set<std::string>& missing() const { return missing_; }
  void ForgetMissing() { missing_.clear(); }

 private:
  struct StoredMesh {
    std::vector<double> vertices;
    std::vector<std::uint32_t> triangles;
    std::vector<std::weak_ptr<const geometry::Shape>> shapes;
    bool is_used = true;
  };

  std::map<std::string, StoredMesh> meshes_;
  std::set<std::string> missing_;
};

}  // namespace carom::prediction
