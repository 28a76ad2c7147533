// A GLB with one painted square, for the tests of reading and of drawing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace carom::test {

struct PaintedSquare {
  // Spans x and y from -1 to 1. The top row of its image is at +y. Accessor 3 has normals along +z, and
  // accessor 4 has colours: red on the left and green on the right.
  [[nodiscard]] std::string Glb() const {
    constexpr std::array<float, 50> kNumbers{-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0,  // Positions.
                                             0,  1,  1, 1, 0,  0, 1,  0,              // Texture coordinates.
                                             0,  0,  1, 0, 0,  1, 0,  0, 1, 0, 0, 1,  // Normals.
                                             1,  0,  0, 0, 1,  0, 1,  0, 0, 0, 1, 0,  // Colours.
                                             0,  1,  2, 2, 1,  3};
    const std::string buffer =
        std::string(reinterpret_cast<const char*>(kNumbers.data()), sizeof kNumbers) + image;
    const std::string json = R"({"asset": {"version": "2.0"}, "nodes": [)" + nodes + R"(],
      "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 2)" +
                             attributes + R"(},
                                  "indices": 1, "material": 0}]}],
      "materials": [)" + material +
                             R"(],
      "textures": [{"source": 0, "sampler": 0}], "samplers": [{"magFilter": 9728, "wrapS": 33071}],
      "images": [)" + image_entry +
                             R"(],
      "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
        {"bufferView": 0, "byteOffset": 176, "componentType": 5126, "count": 6, "type": "SCALAR"},
        {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"},
        {"bufferView": 0, "byteOffset": 80, "componentType": 5126, "count": 4, "type": "VEC3"},
        {"bufferView": 0, "byteOffset": 128, "componentType": 5126, "count": 4, "type": "VEC3"}],
      "bufferViews": [{"buffer": 0, "byteLength": 200},
        {"buffer": 0, "byteOffset": 200, "byteLength": )" +
                             std::to_string(image.size()) + R"(}],
      "buffers": [{)" + buffer_keys +
                             R"("byteLength": )" + std::to_string(buffer.size()) + "}]}";
    return "glTF" + Word(2) + Word(28 + json.size() + buffer.size()) + Word(json.size()) + "JSON" + json +
           Word(buffer.size()) + std::string("BIN\0", 4) + buffer;
  }

  static std::string Word(std::size_t number) {
    const auto word = static_cast<std::uint32_t>(number);
    return {reinterpret_cast<const char*>(&word), sizeof word};
  }

  // The JSON that goes into the file, and the bytes of its image.
  std::string nodes = R"({"mesh": 0})";
  std::string attributes;
  std::string material = "{}";
  std::string image_entry = R"({"bufferView": 1})";
  std::string buffer_keys;
  std::string image;
};

inline constexpr const char* kTextured = R"({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})";

}  // namespace carom::test
