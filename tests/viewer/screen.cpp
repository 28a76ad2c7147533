#include "tests/viewer/screen.h"

#include <fmt/format.h>
#include <stb_image.h>

#include <boost/endian/conversion.hpp>
#include <csignal>
#include <functional>
#include <iterator>
#include <memory>
#include <sstream>
#include <stdexcept>

namespace carom::test {
namespace {

// Where the header of an XWD file keeps these numbers, and the size of each colour that follows it.
constexpr std::size_t kXwdHeaderSize = 0;
constexpr std::size_t kXwdColorCount = 76;
constexpr std::size_t kXwdColorBytes = 12;

}  // namespace

Image ReadPng(const std::string& file) {
  Image image;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(file.c_str(), &image.size.x, &image.size.y, nullptr, 3), stbi_image_free);
  if (bytes == nullptr || !ReadFile(file).starts_with("\x89PNG"))
    throw std::runtime_error(file + " is not a PNG");
  for (int i = 0; i < image.size.x * image.size.y; ++i) {
    const stbi_uc* pixel = bytes.get() + 3 * i;
    image.pixels.emplace_back(pixel[0], pixel[1], pixel[2]);
  }
  return image;
}

namespace {

BluePatch FindPatch(const Image& image, const std::function<bool(const glm::ivec3&)>& belongs) {
  BluePatch patch;
  glm::ivec2 min = image.size;
  glm::ivec2 max{0};
  for (int i = 0; i < std::ssize(image.pixels); ++i) {
    if (!belongs(image.pixels[i])) continue;
    const glm::ivec2 at{i % image.size.x, i / image.size.x};
    min = glm::min(min, at);
    max = glm::max(max, at + 1);
    ++patch.area;
  }
  if (patch.area > 0) {
    patch.centre = glm::dvec2{min + max} / 2.0;
    patch.size = max - min;
  }
  return patch;
}

}  // namespace

BluePatch FindBlue(const Image& image) {
  return FindPatch(image, [](const glm::ivec3& pixel) {
    return pixel.b >= 100 && pixel.b >= 2 * pixel.r && pixel.b >= 2 * pixel.g;
  });
}

BluePatch FindColor(const Image& image, const glm::ivec3& color) {
  return FindPatch(image, [&](const glm::ivec3& pixel) { return pixel == color; });
}

Screen::Screen()
    : xvfb_({"Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", folder_.path().string(),
             "-screen", "0", fmt::format("{}x{}x24", kSize.x, kSize.y)}) {
  if (!WaitUntil([&] { return xvfb_.Out().ends_with('\n') || !xvfb_.IsRunning(); }) || !xvfb_.IsRunning()) {
    throw std::runtime_error("Xvfb did not start: " + xvfb_.Err());
  }
  environment_["DISPLAY"] = fmt::format(":{}", std::stoi(xvfb_.Out()));
  // Where the viewer keeps its tickets.
  environment_["XDG_STATE_HOME"] = folder_.path();
  // As in any desktop session. Without it, current SDL has Wayland's library complain.
  environment_["XDG_RUNTIME_DIR"] = folder_.path();
}

// Given the chance, Xvfb removes its socket.
Screen::~Screen() {
  xvfb_.Signal(SIGTERM);
  std::ignore = WaitUntil([&] { return !xvfb_.IsRunning(); });
}

Image Screen::Capture() const {
  const std::string file = ReadFile(folder_.path() / "Xvfb_screen0");
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  bytes += boost::endian::load_big_u32(bytes + kXwdHeaderSize) +
           kXwdColorBytes * boost::endian::load_big_u32(bytes + kXwdColorCount);
  Image image{.size = kSize};
  for (int i = 0; i < kSize.x * kSize.y; ++i) {
    image.pixels.emplace_back(bytes[4 * i + 2], bytes[4 * i + 1], bytes[4 * i]);
  }
  return image;
}

void Screen::Input(const std::string& arguments) const {
  std::istringstream words("xdotool " + arguments);
  const Outcome outcome = RunProgram({std::istream_iterator<std::string>(words), {}}, environment_);
  if (outcome.exit_code != 0) throw std::runtime_error("xdotool failed: " + outcome.err);
}

}  // namespace carom::test
