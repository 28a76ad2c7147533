// A GLB's triangles with their base colours and textures, for drawing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace carom::files {

inline constexpr std::size_t kMaxModelTriangles = 1'000'000;
inline constexpr std::size_t kMaxModelMaterials = 1024;

struct PaintedModel {
  // As in glTF.
  enum class AlphaMode : std::uint8_t { kOpaque, kMask, kBlend };
  enum class Wrap : std::uint8_t { kRepeat, kMirror, kClamp };

  struct Vertex {
    glm::vec3 position{0};
    glm::vec3 normal{0};  // Of unit length, or zero for flat shading.
    glm::vec4 color{1};   // Linear, with the material's factor in it.
    glm::vec2 uv{0};
  };

  struct Texture {
    std::size_t image = 0;  // An index into `images`.
    Wrap wrap_u = Wrap::kRepeat;
    Wrap wrap_v = Wrap::kRepeat;
    bool is_pixelated = false;  // When magnified.
  };

  // All that has one material.
  struct Part {
    std::vector<Vertex> vertices;
    std::vector<std::uint32_t> triangles;  // Three indices each, wound either way.
    std::optional<Texture> texture;
    AlphaMode alpha_mode = AlphaMode::kOpaque;
    float alpha_cutoff = 0.5F;
  };

  std::vector<Part> parts;
  std::vector<std::string> images;  // The bytes of their files, not yet decoded.
};

// The model may come from a stranger, so this opens no file that it names. Throws BadValue.
[[nodiscard]] PaintedModel ReadPaintedModel(std::string_view glb);

}  // namespace carom::files
