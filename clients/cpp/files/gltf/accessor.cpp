#include "clients/cpp/files/gltf/accessor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "clients/cpp/files/binary.h"

namespace carom::files {
namespace {

struct Component {
  NumberType type;
  double full_scale;  // The integer that stands for 1, if the values are normalised. Zero for floats.
};

Component ComponentOf(const GltfObject& owner) {
  switch (const std::size_t code = owner.Unsigned("componentType")) {
    case 5120:
      return {kNumberType<std::int8_t>, INT8_MAX};
    case 5121:
      return {kNumberType<std::uint8_t>, UINT8_MAX};
    case 5122:
      return {kNumberType<std::int16_t>, INT16_MAX};
    case 5123:
      return {kNumberType<std::uint16_t>, UINT16_MAX};
    case 5125:
      return {kNumberType<std::uint32_t>, UINT32_MAX};
    case 5126:
      return {kNumberType<float>, 0};
    default:
      ThrowInvalidGltf(fmt::format("unknown componentType {}", code));
  }
}

// The array that `owner` points at with its bufferView and byteOffset.
GltfAccessor ArrayOf(const GltfModel& model, const GltfObject& owner, NumberType type, std::size_t width,
                     std::size_t count) {
  const GltfObject view = model.root().Entry("bufferViews", owner.Unsigned("bufferView"));
  const std::string_view bytes = model.BytesOf(view);
  const std::size_t packed = width * type.size;
  const std::size_t declared = view.Unsigned("byteStride", 0);
  const std::size_t stride = declared == 0 ? packed : declared;
  if (stride < packed)
    ThrowInvalidGltf(fmt::format("{}.byteStride is too small for {}", view.path(), owner.path()));
  const double size =
      count == 0 ? 0
                 : static_cast<double>(count - 1) * static_cast<double>(stride) + static_cast<double>(packed);
  const char* start = CheckedSlice(bytes, owner.Unsigned("byteOffset", 0), size, owner).data();
  return {count, [start, stride, type](std::size_t element, std::size_t component) {
            return type.load(start + element * stride + component * type.size, std::endian::little);
          }};
}

GltfAccessor WithSparse(const GltfModel& model, const GltfObject& sparse, NumberType type, std::size_t width,
                        const GltfAccessor& dense) {
  const std::size_t count = sparse.Unsigned("count");
  const GltfObject index_entry = sparse.Object("indices");
  const GltfAccessor indices = ArrayOf(model, index_entry, ComponentOf(index_entry).type, 1, count);
  const GltfAccessor values = ArrayOf(model, sparse.Object("values"), type, width, count);
  for (std::size_t i = 0; i < count; ++i) {
    const double index = indices.at(i, 0);
    if (!(index > (i == 0 ? -1 : indices.at(i - 1, 0)) && index < static_cast<double>(dense.count)))
      ThrowInvalidGltf(fmt::format("{} must rise, and stay below {}", index_entry.path(), dense.count));
  }
  return {dense.count, [indices, values, dense](std::size_t element, std::size_t component) {
            for (std::size_t low = 0, high = indices.count; low < high;) {
              const std::size_t middle = (low + high) / 2;
              const double index = indices.at(middle, 0);
              if (index == static_cast<double>(element)) return values.at(middle, component);
              if (index < static_cast<double>(element)) {
                low = middle + 1;
              } else {
                high = middle;
              }
            }
            return dense.at(element, component);
          }};
}

}  // namespace

GltfObject AccessorEntry(const GltfModel& model, const GltfObject& owner, std::string_view key,
                         GltfShape shape) {
  GltfObject entry = model.root().Entry("accessors", owner.Unsigned(key));
  if (entry.Text("type") != shape.name) ThrowInvalidGltf(entry.path() + " has the wrong type for its use");
  return entry;
}

bool HasData(const GltfObject& entry) { return entry.Has("bufferView") || entry.Has("sparse"); }

GltfAccessor ReadAccessor(const GltfModel& model, const GltfObject& entry, GltfShape shape) {
  const NumberType type = ComponentOf(entry).type;
  GltfAccessor stored{entry.Unsigned("count"), [](std::size_t, std::size_t) { return 0.0; }};
  if (entry.Has("bufferView")) stored = ArrayOf(model, entry, type, shape.width, stored.count);
  if (entry.Has("sparse")) stored = WithSparse(model, entry.Object("sparse"), type, shape.width, stored);
  return Normalized(entry, std::move(stored));
}

GltfAccessor Normalized(const GltfObject& entry, GltfAccessor stored) {
  const double full_scale = ComponentOf(entry).full_scale;
  if (!entry.IsTrue("normalized") || full_scale == 0) return stored;
  return {stored.count, [at = std::move(stored.at), full_scale](std::size_t element, std::size_t component) {
            return std::max(at(element, component) / full_scale, -1.0);
          }};
}

GltfAccessor WithAtLeast(std::size_t count, const GltfObject& entry, GltfAccessor accessor) {
  if (accessor.count >= count) return accessor;
  ThrowInvalidGltf(fmt::format("{} has {} elements, and needs {}", entry.path(), accessor.count, count));
}

}  // namespace carom::files
