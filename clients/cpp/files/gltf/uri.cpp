#include "clients/cpp/files/gltf/uri.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <system_error>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

namespace fs = std::filesystem;

std::string DecodeData(const GltfObject& buffer) {
  constexpr std::string_view kMark = ";base64,";
  const std::string& uri = buffer.Text("uri");
  const std::size_t mark = uri.find(kMark);
  std::string bytes;
  if (mark == std::string::npos || !absl::Base64Unescape(uri.substr(mark + kMark.size()), &bytes))
    ThrowInvalidGltf(buffer.path() + ".uri is not base64");
  return bytes;
}

// A plus sign stands for itself, and so does a per cent sign that starts no escape.
std::string Unescape(std::string_view uri) {
  std::string path;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    std::uint8_t byte = 0;
    const char* digits = uri.data() + at + 1;
    const bool is_escape = uri[at] == '%' && at + 2 < uri.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    path += is_escape ? static_cast<char>(byte) : uri[at];
    if (is_escape) at += 2;
  }
  return path;
}

// Exporters on Windows write backslashes.
fs::path PathOf(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return fs::path(text).lexically_normal();
}

bool LeavesFolder(const fs::path& path) {
  const std::string first = path.empty() ? "" : Lower(path.begin()->string());
  const bool is_drive = first.size() == 2 && absl::ascii_isalpha(first[0]) && first[1] == ':';
  return path.is_absolute() || first == ".." || first == "file:" || is_drive;
}

fs::path FindFile(const std::string& uri, const fs::path& folder) {
  const auto refusal = [&](std::string_view problem) {
    return BadValue(fmt::format("the buffer {} {}", Quote(uri), problem));
  };
  const fs::path unescaped = PathOf(Unescape(uri));
  if (LeavesFolder(unescaped)) throw refusal("is outside the model's folder: put it in or below that folder");
  if (uri.find("://") != std::string::npos) throw refusal("is a URL, which is never fetched");
  // The system would end the name there.
  if (unescaped.native().find('\0') != std::string::npos) throw refusal("has a zero byte in its name");

  std::error_code error;
  const fs::path root = fs::canonical(folder / ".", error);
  if (error) throw refusal("cannot be read: " + error.message());
  // Some exporters write a file's name as it is, per cent signs and all.
  const bool is_escaped = fs::exists(root / unescaped, error) || LeavesFolder(PathOf(uri));
  fs::path file = fs::canonical(root / (is_escaped ? unescaped : PathOf(uri)), error);
  if (error) throw refusal("cannot be read: " + error.message());
  if (*file.lexically_relative(root).begin() == "..")
    throw refusal("is a link to outside the model's folder: put the file itself in or below that folder");
  if (!fs::is_regular_file(file, error)) throw refusal("is not a regular file");
  return file;
}

}  // namespace

std::string LoadGltfUri(const GltfObject& buffer, const std::optional<fs::path>& folder) {
  const std::string& uri = buffer.Text("uri");
  if (uri.starts_with("data:")) return DecodeData(buffer);
  if (!folder) throw BadValue(fmt::format("needs the file {}: export it with everything inside", Quote(uri)));
  const fs::path path = FindFile(uri, *folder);
  const std::size_t declared = buffer.Unsigned("byteLength");
  std::error_code size_unknown;
  if (const auto size = fs::file_size(path, size_unknown); !size_unknown && size < declared) {
    throw BadValue(
        fmt::format("needs {} bytes in {}, which has {}", declared, Quote(path.filename().string()), size));
  }
  std::string bytes(declared, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw BadValue(
        fmt::format("the buffer {} cannot be read: {}", Quote(uri), std::generic_category().message(errno)));
  }
  return bytes;
}

}  // namespace carom::files
