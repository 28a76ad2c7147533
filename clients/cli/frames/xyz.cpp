#include "clients/cli/frames/xyz.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cctype>
#include <iterator>

namespace carom::cli {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 16;

// As in a URL, since readers search the whole line for their keys, and disagree about quotes.
std::string PercentEncoded(std::string_view name) {
  std::string text;
  for (const unsigned char byte : name) {
    const bool is_plain = std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.';
    text += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return text;
}

// OVITO needs three vectors, so along an open axis the cell spans the particles.
std::string CellKeys(const Frame& frame) {
  const Vec3& period = frame.scene.period;
  const viewer::Bounds extent = frame.Extent();
  const glm::bvec3 wraps = glm::greaterThan(period, Vec3{0});
  const Vec3 origin = glm::mix(extent.min, -period / 2.0, wraps);
  const Vec3 size = glm::mix(extent.max - extent.min, period, wraps);
  const auto flag = [&](int axis) { return wraps[axis] ? 'T' : 'F'; };
  return fmt::format(R"(Lattice="{} 0 0 0 {} 0 0 0 {}" Origin="{} {} {}" pbc="{} {} {}")", size.x, size.y,
                     size.z, origin.x, origin.y, origin.z, flag(0), flag(1), flag(2));
}

}  // namespace

void WriteXyz(const Frame& frame, GrowingFile& file) {
  const v1::ParticleArrays& columns = frame.particles;
  const bool is_periodic = frame.scene.period != Vec3{0};
  fmt::memory_buffer text;
  const auto out = fmt::appender(text);
  fmt::format_to(
      out,
      "{}\n{} Properties=species:S:1:pos:R:3:id:I:1:velo:R:3:omega:R:3:radius:R:1:mass:R:1:color:R:3:"
      "group:I:1:motion:I:1{} Time={:#} tick={} groups=\"",
      frame.size(), CellKeys(frame), is_periodic ? ":unwrapped_pos:R:3" : "", frame.time, frame.tick);
  // With its index, no name can be taken for a number or a truth value.
  for (int i = 0; i < columns.group_names_size(); ++i)
    fmt::format_to(out, "{}{}:{}", i == 0 ? "" : " ", i, PercentEncoded(columns.group_names(i)));
  fmt::format_to(out, "\"\n");

  const auto add = [&](const Vec3& v) { fmt::format_to(out, FMT_COMPILE(" {} {} {}"), v.x, v.y, v.z); };
  for (std::size_t row = 0; row < frame.size(); ++row) {
    const viewer::Ball ball = frame.BallAt(row);
    // ASE takes only the symbols of elements, and this one for none.
    text.push_back('X');
    add(ball.position);
    fmt::format_to(out, FMT_COMPILE(" {}"), ball.id);
    add(ball.velocity);
    add(EntryOf<Vec3>(columns.spins(), row));
    fmt::format_to(out, FMT_COMPILE(" {} {}"), ball.radius, EntryOf<double>(columns.masses(), row));
    add(glm::round(Vec3{ball.color} / 0.255) / 1000.0);
    fmt::format_to(out, FMT_COMPILE(" {} {}"), ball.group,
                   int{EntryOf<std::uint8_t>(columns.motions(), row)});
    if (is_periodic) add(EntryOf<Vec3>(columns.unwrapped_positions(), row));
    text.push_back('\n');
    if (text.size() < kBufferBytes) continue;
    file.Write({text.data(), text.size()});
    text.clear();
  }
  file.Write({text.data(), text.size()});
  file.EndFrame();
}

}  // namespace carom::cli
