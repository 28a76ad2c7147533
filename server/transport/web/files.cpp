#include "server/transport/web/files.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <fstream>

namespace carom::transport::web {
namespace {

namespace fs = std::filesystem;

// Only what pages are made of, so that a key or a configuration that is left in the folder stays private.
const std::map<std::string, std::string> kContentTypes{// Documents and code.
                                                       {".html", "text/html; charset=utf-8"},
                                                       {".css", "text/css; charset=utf-8"},
                                                       {".js", "text/javascript; charset=utf-8"},
                                                       {".mjs", "text/javascript; charset=utf-8"},
                                                       {".wasm", "application/wasm"},
                                                       {".glsl", "text/plain; charset=utf-8"},
                                                       {".txt", "text/plain; charset=utf-8"},
                                                       {".json", "application/json"},
                                                       {".webmanifest", "application/manifest+json"},
                                                       // Pictures and textures.
                                                       {".svg", "image/svg+xml"},
                                                       {".png", "image/png"},
                                                       {".jpg", "image/jpeg"},
                                                       {".jpeg", "image/jpeg"},
                                                       {".gif", "image/gif"},
                                                       {".webp", "image/webp"},
                                                       {".avif", "image/avif"},
                                                       {".ico", "image/vnd.microsoft.icon"},
                                                       {".ktx2", "image/ktx2"},
                                                       {".hdr", "image/vnd.radiance"},
                                                       {".exr", "image/x-exr"},
                                                       // Models.
                                                       {".glb", "model/gltf-binary"},
                                                       {".gltf", "model/gltf+json"},
                                                       {".bin", "application/octet-stream"},
                                                       {".obj", "model/obj"},
                                                       {".mtl", "model/mtl"},
                                                       {".stl", "model/stl"},
                                                       {".ply", "application/octet-stream"},
                                                       // Sounds.
                                                       {".wav", "audio/wav"},
                                                       {".ogg", "audio/ogg"},
                                                       {".opus", "audio/ogg"},
                                                       {".mp3", "audio/mpeg"},
                                                       {".m4a", "audio/mp4"},
                                                       {".flac", "audio/flac"},
                                                       // Fonts.
                                                       {".woff", "font/woff"},
                                                       {".woff2", "font/woff2"},
                                                       {".ttf", "font/ttf"},
                                                       {".otf", "font/otf"}};

std::string Contents(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    throw std::runtime_error("cannot read " + path.string());
  return bytes;
}

}  // namespace

Files ReadFiles(const fs::path& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string path = "/" + entry.path().lexically_relative(folder).generic_string();
    const auto type = kContentTypes.find(boost::to_lower_copy(entry.path().extension().string()));
    const bool is_hidden = path.find("/.") != std::string::npos;
    if (type == kContentTypes.end() || is_hidden || !entry.is_regular_file()) continue;
    File& file = files[path];
    file = {type->second, Contents(entry.path())};
    if (const fs::path packed = entry.path().string() + ".gz"; fs::exists(packed))
      file.gzipped = Contents(packed);
    file.tag = fmt::format("W/\"{:x}\"", std::hash<std::string>{}(file.body));
  }
  return files;
}

}  // namespace carom::transport::web
