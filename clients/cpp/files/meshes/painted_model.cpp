#include "clients/cpp/files/painted_model.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <glm/gtc/matrix_inverse.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <map>
#include <utility>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/gltf/traversal.h"
#include "clients/cpp/files/gltf/uri.h"

namespace carom::files {
namespace {

// Images may share their bytes, so the size of the file does not bound their copies.
constexpr std::size_t kMaxModelImageBytes = std::size_t{64} << 20;
// Far past any scene, and well within a float.
constexpr double kMaxModelCoordinate = 1e15;
// glTF takes these codes from OpenGL.
constexpr std::size_t kNearestFilter = 9728;
constexpr std::size_t kClampToEdge = 33071;
constexpr std::size_t kMirroredRepeat = 33648;

void CheckModelSize(std::uint64_t /*vertices*/, std::uint64_t triangles) {
  if (triangles > kMaxModelTriangles)
    throw BadValue(fmt::format("has more than {} triangles", kMaxModelTriangles));
}

PaintedModel::Wrap WrapOf(const GltfObject& sampler, std::string_view key) {
  const std::size_t code = sampler.Unsigned(key, 0);
  if (code == kClampToEdge) return PaintedModel::Wrap::kClamp;
  return code == kMirroredRepeat ? PaintedModel::Wrap::kMirror : PaintedModel::Wrap::kRepeat;
}

class PaintReader {
 public:
  explicit PaintReader(const GltfModel& model) : model_(model) {}

  void Add(const GltfPrimitive& primitive, const GltfPose& pose, const glm::dmat4& transform) {
    const Material& material = MaterialOf(primitive.json());
    const auto read = [&](const std::string& attribute, GltfShape shape) {
      return primitive.Has(attribute) ? std::optional(primitive.Attribute(attribute, shape)) : std::nullopt;
    };
    // A skinned vertex does not follow the transform, so its normal would be wrong.
    const auto normals = primitive.Has("JOINTS_0") ? std::nullopt : read("NORMAL", kVec3);
    const auto uvs = read(material.uv_attribute, kVec2);
    const GltfShape color_shape = ColorShapeOf(primitive);
    const auto colors = read("COLOR_0", color_shape);
    const glm::dmat3 to_normal = glm::inverseTranspose(glm::dmat3(transform));

    PaintedModel::Part& part = painted_.parts[material.part];
    for (const std::uint32_t corner : primitive.triangles())
      part.triangles.push_back(part.vertices.size() + corner);
    for (const std::size_t element : primitive.elements()) {
      const glm::dvec3 position = pose.Place(element, transform).position;
      if (!(glm::length(position) < kMaxModelCoordinate)) throw BadValue("has a vertex that is out of range");
      PaintedModel::Vertex vertex{.position = position, .color = material.factor};
      if (normals) {
        const glm::dvec3 normal = to_normal * normals->Vec3At(element);
        if (const double length = glm::length(normal); std::isnormal(length)) vertex.normal = normal / length;
      }
      for (std::size_t i = 0; colors && i < color_shape.width; ++i)
        vertex.color[static_cast<int>(i)] *= static_cast<float>(colors->at(element, i));
      if (uvs) vertex.uv = {uvs->at(element, 0), uvs->at(element, 1)};
      part.vertices.push_back(vertex);
    }
  }

  [[nodiscard]] PaintedModel Finish() && {
    if (painted_.parts.empty()) throw BadValue("has no triangles");
    return std::move(painted_);
  }

 private:
  struct Material {
    std::size_t part = 0;
    glm::vec4 factor{1};
    std::string uv_attribute = "TEXCOORD_0";
  };

  [[nodiscard]] GltfShape ColorShapeOf(const GltfPrimitive& primitive) const {
    if (!primitive.Has("COLOR_0")) return kVec4;
    const std::size_t accessor = primitive.json().Object("attributes").Unsigned("COLOR_0");
    return model_.root().Entry("accessors", accessor).Text("type") == kVec3.name ? kVec3 : kVec4;
  }

  const Material& MaterialOf(const GltfObject& primitive) {
    const auto index =
        primitive.Has("material") ? std::optional(primitive.Unsigned("material")) : std::nullopt;
    const auto [known, is_new] = materials_.try_emplace(index, Material{.part = painted_.parts.size()});
    if (!is_new) return known->second;
    if (materials_.size() > kMaxModelMaterials)
      throw BadValue(fmt::format("has more than {} materials", kMaxModelMaterials));
    PaintedModel::Part& part = painted_.parts.emplace_back();
    if (index) ReadMaterial(model_.root().Entry("materials", *index), known->second, part);
    return known->second;
  }

  void ReadMaterial(const GltfObject& entry, Material& material, PaintedModel::Part& part) {
    const std::string mode = entry.Has("alphaMode") ? entry.Text("alphaMode") : "";
    if (mode == "MASK") part.alpha_mode = PaintedModel::AlphaMode::kMask;
    if (mode == "BLEND") part.alpha_mode = PaintedModel::AlphaMode::kBlend;
    part.alpha_cutoff = static_cast<float>(entry.Number("alphaCutoff", part.alpha_cutoff));
    if (!entry.Has("pbrMetallicRoughness")) return;
    const GltfObject surface = entry.Object("pbrMetallicRoughness");
    material.factor = glm::make_vec4(surface.Numbers("baseColorFactor", {1, 1, 1, 1}).data());
    if (!surface.Has("baseColorTexture")) return;
    const GltfObject use = surface.Object("baseColorTexture");
    material.uv_attribute = fmt::format("TEXCOORD_{}", use.Unsigned("texCoord", 0));
    const GltfObject texture = model_.root().Entry("textures", use.Unsigned("index"));
    // Otherwise its image is in an extension, and in another format.
    if (texture.Has("source")) part.texture = ReadTexture(texture);
  }

  PaintedModel::Texture ReadTexture(const GltfObject& entry) {
    const std::size_t image = ImageOf(entry.Unsigned("source"));
    if (!entry.Has("sampler")) return {image};
    const GltfObject sampler = model_.root().Entry("samplers", entry.Unsigned("sampler"));
    return {image, WrapOf(sampler, "wrapS"), WrapOf(sampler, "wrapT"),
            sampler.Unsigned("magFilter", 0) == kNearestFilter};
  }

  std::size_t ImageOf(std::size_t source) {
    const auto [known, is_new] = images_.try_emplace(source, painted_.images.size());
    if (!is_new) return known->second;
    const GltfObject image = model_.root().Entry("images", source);
    painted_.images.push_back(image.Has("uri") ? LoadGltfUri(image, std::nullopt)
                                               : std::string(model_.BytesOf(model_.root().Entry(
                                                     "bufferViews", image.Unsigned("bufferView")))));
    image_bytes_ += painted_.images.back().size();
    if (image_bytes_ > kMaxModelImageBytes)
      throw BadValue(fmt::format("has more than {} MiB of images", kMaxModelImageBytes >> 20));
    return known->second;
  }

  const GltfModel& model_;
  PaintedModel painted_;
  std::map<std::optional<std::size_t>, Material> materials_;  // By their indices in the file.
  std::map<std::size_t, std::size_t> images_;                 // From the file's indices to the result's.
  std::size_t image_bytes_ = 0;
};

}  // namespace

PaintedModel ReadPaintedModel(std::string_view glb) {
  if (!glb.starts_with("glTF")) throw BadValue("is not a GLB file");
  const GltfModel model(glb, std::nullopt);
  PaintReader reader(model);
  ForEachPrimitive(model, CheckModelSize, std::bind_front(&PaintReader::Add, &reader));
  return std::move(reader).Finish();
}

}  // namespace carom::files
