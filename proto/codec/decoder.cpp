#include "proto/codec/decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <span>
#include <string>

#include "proto/codec/layout.h"

namespace carom::codec {
namespace {

// Far beyond any real value, and small enough that no path worked out from them overflows.
constexpr double kMaxReal = 1e30;
constexpr double kMinPositiveReal = 1e-30;

constexpr std::int64_t kMaxUint32 = std::numeric_limits<std::uint32_t>::max();

[[noreturn]] void Fail(const std::string& reason) { throw DecodeError("packed particles: " + reason); }

[[noreturn]] void FailRange(const char* name, std::int64_t value, std::int64_t low, std::int64_t high) {
  Fail(std::string(name) + " is " + std::to_string(value) + ", but must be from " + std::to_string(low) +
       " to " + std::to_string(high));
}

std::int64_t InRange(const char* name, std::int64_t value, std::int64_t low, std::int64_t high) {
  if (value < low || value > high) FailRange(name, value, low, high);
  return value;
}

double RealFrom(const char* name, double value, double low) {
  if (!(value >= low && value <= kMaxReal)) Fail(std::string(name) + " is out of range");
  return value;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  std::string_view Bytes(std::uint64_t count) {
    if (count > rest_.size()) Fail("the chunk is cut off");
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::uint8_t Byte() { return static_cast<std::uint8_t>(Bytes(1)[0]); }

  std::int64_t Varint() {
    std::int64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const std::uint8_t byte = Byte();
      value |= std::int64_t{byte & 0x7F} << shift;
      if (byte < 0x80) return value;
    }
    Fail("a number is longer than 8 bytes");
  }

  double Real(const char* name, double low) {
    double value = 0;
    std::memcpy(&value, Bytes(sizeof value).data(), sizeof value);
    return RealFrom(name, value, low);
  }

 private:
  std::string_view rest_;
};

// Whatever follows the known fields is left for later releases.
Rules ReadRules(Reader reader) {
  Rules rules;
  rules.tick_rate = reader.Real("the tick rate", kMinPositiveReal);
  rules.position_step = reader.Real("the position step", kMinPositiveReal);
  rules.velocity_step = reader.Real("the velocity step", kMinPositiveReal);
  rules.acceleration_step = reader.Real("the acceleration step", kMinPositiveReal);
  for (int axis = 0; axis < 3; ++axis) rules.gravity[axis] = reader.Real("gravity", -kMaxReal);
  for (int axis = 0; axis < 3; ++axis) rules.wind[axis] = reader.Real("the wind", -kMaxReal);
  rules.drag = reader.Real("drag", 0);
  return rules;
}

// One column of a block, still packed. Left as it is made, it reads as zeros.
class PackedColumn {
 public:
  PackedColumn() = default;

  PackedColumn(Reader& reader, std::size_t count) {
    const std::int64_t zigzag = reader.Varint();
    base_ = InRange("a column's base", (zigzag >> 1) ^ -(zigzag & 1), -kMaxValue, kMaxValue);
    width_ = InRange("a column's width", reader.Byte(), 0, kMaxWidth);
    bytes_ = reader.Bytes((count * width_ + 7) / 8);
  }

  [[nodiscard]] std::size_t width() const { return width_; }

  std::int64_t operator[](std::size_t index) const {
    if (width_ == 0) return base_;
    const std::size_t bit = index * width_;
    const std::size_t left = bytes_.size() - bit / 8;
    std::uint64_t word = 0;
    if (left >= sizeof word) {
      std::memcpy(&word, &bytes_[bit / 8], sizeof word);
    } else {
      std::memcpy(&word, &bytes_[bit / 8], left);
    }
    const auto offset = static_cast<std::int64_t>((word >> (bit % 8)) & ((std::uint64_t{1} << width_) - 1));
    return InRange("a value", base_ + offset, -kMaxValue, kMaxValue);
  }

 private:
  std::int64_t base_ = 0;
  std::size_t width_ = 0;
  std::string_view bytes_;
};

using Columns = std::array<PackedColumn, kColumnCount>;

Columns ReadColumns(Reader& reader, std::size_t count) {
  Columns columns;
  for (auto present = static_cast<std::uint64_t>(reader.Varint()); present != 0; present &= present - 1) {
    const PackedColumn column(reader, count);
    if (const int number = std::countr_zero(present); number < kColumnCount) columns[number] = column;
  }
  InRange("the width of the gaps", static_cast<std::int64_t>(columns[kGap].width()), kMinGapWidth, kMaxWidth);
  return columns;
}

Steps VectorAt(const Columns& columns, Column first, std::size_t row) {
  return {columns[first][row], columns[first + 1][row], columns[first + 2][row]};
}

std::optional<Identity> IdentityAt(const Columns& columns, std::size_t row) {
  const std::int64_t id = InRange("an id", columns[kId][row], 0, kMaxValue);
  if (id == 0) return std::nullopt;
  const std::int64_t high = InRange("a radius's high half", columns[kRadiusHigh][row], 0, kMaxUint32 / 2);
  const std::int64_t low = InRange("a radius's low half", columns[kRadiusLow][row], 0, kMaxUint32);
  Identity identity;
  identity.id = id;
  identity.radius = RealFrom("a radius", std::bit_cast<double>((high << 32) | low), kMinPositiveReal);
  if (const std::int64_t color = columns[kColor][row]; color != 0) {
    identity.color = InRange("a color", color, kHasColor, 2 * kHasColor - 1) - kHasColor;
  }
  identity.group = InRange("a group", columns[kGroup][row], 0, kMaxUint32);
  return identity;
}

void ReadRow(const Columns& columns, std::size_t row, Update& update) {
  update.motion = static_cast<Motion>(
      InRange("a motion", columns[kMotion][row], 0, static_cast<std::int64_t>(Motion::kRemoved)));
  if (update.motion == Motion::kRemoved) return;
  update.lead = InRange("a lead", columns[kLead][row], 0, kLeadStepsPerTick - 1);
  update.age = InRange("an age", columns[kAge][row], 0, kMaxUint32);
  update.position = VectorAt(columns, kPosition, row);
  if (update.motion != Motion::kStill) update.velocity = VectorAt(columns, kVelocity, row);
  update.spin = VectorAt(columns, kSpin, row);
  if (update.motion == Motion::kAccelerating) {
    update.acceleration = VectorAt(columns, kAcceleration, row);
    update.spin_rate = VectorAt(columns, kSpinRate, row);
  }
  update.identity = IdentityAt(columns, row);
}

void ReadBlock(Reader& reader, std::size_t count, std::vector<Update>& updates) {
  std::int64_t next_slot = reader.Varint();
  const Columns columns = ReadColumns(reader, count);
  for (std::size_t row = 0; row < count; ++row) {
    const std::int64_t gap = InRange("a gap", columns[kGap][row], 0, kMaxUint32);
    Update& update = updates.emplace_back();
    update.slot = InRange("a slot", next_slot + gap, 0, kMaxUint32);
    next_slot += gap + 1;
    ReadRow(columns, row, update);
  }
}

std::optional<Rules> ReadChunk(Reader reader, std::vector<Update>& updates) {
  if (const int format = reader.Byte(); format != kFormat) {
    Fail("the format is " + std::to_string(format) + ", but this release reads " + std::to_string(kFormat));
  }
  std::optional<Rules> rules;
  if (const std::int64_t length = reader.Varint(); length != 0)
    rules = ReadRules(Reader(reader.Bytes(length)));

  const std::size_t most = std::min(updates.size() + kMaxChunkUpdates, kMaxFrameUpdates);
  while (const std::size_t count = InRange("a block's count", reader.Varint(), 0, kMaxBlockUpdates)) {
    if (updates.size() + count > most) Fail("there are too many updates");
    ReadBlock(reader, count, updates);
  }
  if (!reader.done()) Fail("there are bytes after the end of the chunk");
  return rules;
}

}  // namespace

void Decode(std::string_view chunk, Changes& changes) {
  if (chunk.empty()) return;
  const std::size_t count_before = changes.updates.size();
  try {
    if (const auto rules = ReadChunk(Reader(chunk), changes.updates)) changes.rules = rules;
  } catch (const DecodeError&) {
    changes.updates.resize(count_before);
    throw;
  }
}

}  // namespace carom::codec
