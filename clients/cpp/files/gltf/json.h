// The JSON of a glTF file, checked as it is read: a property of the wrong type is never taken for absent.
// Failures throw BadValue.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace carom::files {

[[noreturn]] void ThrowInvalidGltf(std::string_view problem);

// Parses the text, within the limits on documents in limits.h.
[[nodiscard]] nlohmann::json ParseGltfJson(std::string_view text);

// A view of one object, which must outlast it. A list that is absent counts as empty.
class GltfObject {
 public:
  // `path` names the object in errors, as in "nodes[2]".
  GltfObject(const nlohmann::json& value, std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] bool Has(std::string_view key) const;
  [[nodiscard]] bool IsTrue(std::string_view key) const;
  // Without a `fallback`, the key must be there.
  [[nodiscard]] std::size_t Unsigned(std::string_view key, std::optional<std::size_t> fallback = {}) const;
  [[nodiscard]] double Number(std::string_view key, double fallback) const;
  [[nodiscard]] const std::string& Text(std::string_view key) const;
  [[nodiscard]] GltfObject Object(std::string_view key) const;
  [[nodiscard]] std::optional<GltfObject> Extension(std::string_view name) const;

  [[nodiscard]] std::size_t Length(std::string_view key) const;
  [[nodiscard]] GltfObject Entry(std::string_view key, std::size_t index) const;
  [[nodiscard]] std::vector<std::string> Texts(std::string_view key) const;
  [[nodiscard]] std::vector<std::size_t> Unsigneds(std::string_view key) const;
  // With a `fallback`, there must be as many as it has.
  [[nodiscard]] std::vector<double> Numbers(std::string_view key, std::vector<double> fallback = {}) const;

 private:
  [[nodiscard]] const nlohmann::json& Value(std::string_view key) const;
  [[nodiscard]] const nlohmann::json& List(std::string_view key) const;
  [[nodiscard]] std::string PathOf(std::string_view key) const;
  void Require(bool holds, std::string_view key, std::string_view kind) const;

  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace carom::files
