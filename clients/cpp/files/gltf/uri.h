// The bytes that the URI of a glTF buffer or image stands for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "clients/cpp/files/gltf/json.h"

namespace carom::files {

// Takes base64 data, or the first `byteLength` bytes of a file in or below `folder`. A model may come from a
// stranger and its mesh goes to a server, so any other file is refused, and every file if there is no
// `folder`. Throws BadValue.
[[nodiscard]] std::string LoadGltfUri(const GltfObject& buffer,
                                      const std::optional<std::filesystem::path>& folder);

}  // namespace carom::files
