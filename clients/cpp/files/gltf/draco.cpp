#include "clients/cpp/files/gltf/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>
#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "clients/cpp/files/binary.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"

namespace carom::files {
namespace {

std::optional<NumberType> TypeOf(const draco::PointAttribute& attribute) {
  switch (attribute.data_type()) {
    case draco::DT_INT8:
      return kNumberType<std::int8_t>;
    case draco::DT_UINT8:
      return kNumberType<std::uint8_t>;
    case draco::DT_INT16:
      return kNumberType<std::int16_t>;
    case draco::DT_UINT16:
      return kNumberType<std::uint16_t>;
    case draco::DT_INT32:
      return kNumberType<std::int32_t>;
    case draco::DT_UINT32:
      return kNumberType<std::uint32_t>;
    case draco::DT_FLOAT32:
      return kNumberType<float>;
    default:
      return std::nullopt;
  }
}

// The decoder fills tables of the size that the data declares before it checks anything, so a few bytes could
// take all memory. Returns false if the start is not that of a mesh in version 2.2, which glTF prescribes.
bool CheckDeclaredSize(draco::DecoderBuffer buffer) {
  draco::DracoHeader header{};
  if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok()) return false;
  if (header.version_major != 2 || header.version_minor != 2) return false;
  buffer.set_bitstream_version(DRACO_BITSTREAM_VERSION(2, 2));
  draco::GeometryMetadata metadata;
  if ((header.flags & METADATA_FLAG_MASK) != 0 &&
      !draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata)) {
    return false;
  }
  std::uint8_t traversal = 0;
  std::uint32_t vertices = 0;
  std::uint32_t faces = 0;
  const auto read = [&](std::uint32_t& count) { return draco::DecodeVarint(&count, &buffer); };
  const bool whole = header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING
                         ? buffer.Decode(&traversal) && read(vertices) && read(faces)
                         : read(faces) && read(vertices);
  if (whole) CheckMeshSize(vertices, faces);
  return whole;
}

// Null if the data is damaged.
std::unique_ptr<draco::Mesh> DecodeMesh(std::string_view bytes) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  if (!CheckDeclaredSize(buffer)) return nullptr;
  auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  return decoded.ok() ? std::move(decoded).value() : nullptr;
}

bool HasEveryValue(const draco::PointAttribute& attribute, std::uint32_t points) {
  if (!attribute.is_mapping_identity() && attribute.indices_map_size() < points) return false;
  for (std::uint32_t point = 0; point < points; ++point) {
    if (attribute.mapped_index(draco::PointIndex(point)).value() >= attribute.size()) return false;
  }
  return true;
}

}  // namespace

DracoPrimitive::DracoPrimitive(const GltfModel& model, const GltfObject& extension)
    : ids_(extension.Object("attributes")) {
  const GltfObject view = model.root().Entry("bufferViews", extension.Unsigned("bufferView"));
  mesh_ = DecodeMesh(model.BytesOf(view));
  if (!mesh_) throw BadValue(fmt::format("the Draco data in {} is damaged", view.path()));
}

GltfAccessor DracoPrimitive::Indices() const {
  return {std::size_t{3} * mesh_->num_faces(), [mesh = mesh_](std::size_t corner, std::size_t) -> double {
            return mesh->face(draco::FaceIndex(corner / 3))[corner % 3].value();
          }};
}

GltfAccessor DracoPrimitive::Attribute(std::string_view attribute, const GltfObject& entry,
                                       GltfShape shape) const {
  const std::size_t id = ids_.Unsigned(attribute);
  const draco::PointAttribute* values = id <= INT32_MAX ? mesh_->GetAttributeByUniqueId(id) : nullptr;
  const auto type = values != nullptr ? TypeOf(*values) : std::nullopt;
  if (!type || values->num_components() != shape.width || !HasEveryValue(*values, mesh_->num_points()))
    ThrowInvalidGltf(fmt::format("the Draco data does not hold {}.{}", ids_.path(), attribute));
  GltfAccessor stored{mesh_->num_points(),
                      [mesh = mesh_, values, number = *type](std::size_t point, std::size_t component) {
                        const auto* start = values->GetAddressOfMappedIndex(draco::PointIndex(point));
                        return number.load(reinterpret_cast<const char*>(start) + component * number.size,
                                           std::endian::native);
                      }};
  if (values->data_type() == draco::DT_FLOAT32) return stored;
  return Normalized(entry, std::move(stored));
}

}  // namespace carom::files
