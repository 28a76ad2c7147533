#include "proto/codec/encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <utility>

#include "proto/limits.h"

namespace carom::codec {
namespace {

// Eight bytes a value is more than the widest takes, by enough to cover the headers.
constexpr std::size_t kMaxBlockBytes = kMaxBlockUpdates * kColumnCount * 8;

void AppendVarint(std::uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

std::uint64_t Zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

void AppendRules(const Rules& rules, std::string& out) {
  const std::array numbers{rules.tick_rate, rules.position_step, rules.velocity_step, rules.acceleration_step,
                           rules.gravity.x, rules.gravity.y,     rules.gravity.z,     rules.wind.x,
                           rules.wind.y,    rules.wind.z,        rules.drag};
  static_assert(sizeof numbers == kRulesBytes);
  AppendVarint(kRulesBytes, out);
  out.append(reinterpret_cast<const char*>(numbers.data()), kRulesBytes);
}

struct Range {
  std::int64_t base = 0;
  int width = 0;
};

// Every `stride`th value from `first` on.
struct ColumnValues {
  [[nodiscard]] std::int64_t operator[](std::size_t row) const { return first[row * stride]; }

  const std::int64_t* first = nullptr;
  std::size_t stride = 0;
  std::size_t count = 0;
};

Range RangeOf(const ColumnValues& values) {
  std::int64_t low = values[0];
  std::int64_t high = values[0];
  for (std::size_t row = 1; row < values.count; ++row) {
    low = std::min(low, values[row]);
    high = std::max(high, values[row]);
  }
  assert(low >= -kMaxValue && high <= kMaxValue);
  return {low, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(high - low)))};
}

void AppendColumn(const ColumnValues& values, const Range& range, std::string& out) {
  AppendVarint(Zigzag(range.base), out);
  out.push_back(static_cast<char>(range.width));
  if (range.width == 0) return;

  // Writes a whole word for each value, and moves on by the bytes that are complete.
  std::array<char, (kMaxBlockUpdates + 1) * 8> packed;
  char* cursor = packed.data();
  std::uint64_t word = 0;
  int bits = 0;
  for (std::size_t row = 0; row < values.count; ++row) {
    word |= static_cast<std::uint64_t>(values[row] - range.base) << bits;
    bits += range.width;
    std::memcpy(cursor, &word, sizeof word);
    cursor += bits >> 3;
    word >>= bits & ~7;
    bits &= 7;
  }
  out.append(packed.data(), (values.count * range.width + 7) / 8);
}

}  // namespace

Encoder::Encoder(const std::optional<Rules>& rules) {
  if (rules) StartChunk(rules);
}

void Encoder::Add(const Update& update) {
  const bool spins = !IsZero(update.spin) || !IsZero(update.spin_rate);
  Block& block =
      blocks_[4 * static_cast<std::size_t>(update.motion) + (update.identity ? 2 : 0) + (spins ? 1 : 0)];
  // In the order of the columns.
  std::array<std::int64_t, kColumnCount> row;
  std::size_t width = 0;
  std::uint32_t columns = 0;
  const auto add = [&](std::size_t column, std::int64_t value) {
    row[width++] = value;
    columns |= 1U << column;
  };
  const auto add_vector = [&](Column first, const Steps& steps) {
    for (std::size_t axis = 0; axis < 3; ++axis) add(first + axis, steps[axis]);
  };

  assert(block.count == 0 || update.slot > block.last_slot);
  if (block.count == 0) block.first_slot = update.slot;
  add(kGap, block.count == 0 ? 0 : update.slot - block.last_slot - 1);
  block.last_slot = update.slot;

  const bool is_present = update.motion != Motion::kRemoved;
  if (update.motion != Motion::kFlying) add(kMotion, static_cast<std::int64_t>(update.motion));
  if (is_present) {
    add(kLead, update.lead);
    add(kAge, update.age);
    add_vector(kPosition, update.position);
    if (update.motion != Motion::kStill) add_vector(kVelocity, update.velocity);
    if (update.motion == Motion::kAccelerating) add_vector(kAcceleration, update.acceleration);
  }
  if (const auto& identity = update.identity) {
    const auto radius = std::bit_cast<std::int64_t>(identity->radius);
    add(kId, static_cast<std::int64_t>(identity->id));
    add(kRadiusHigh, radius >> 32);
    add(kRadiusLow, radius & 0xFFFFFFFF);
    add(kColor, identity->color ? kHasColor + *identity->color : 0);
    add(kGroup, identity->group);
  }
  if (is_present && spins) add_vector(kSpin, update.spin);
  if (spins && update.motion == Motion::kAccelerating) add_vector(kSpinRate, update.spin_rate);

  block.columns = columns;
  block.values.insert(block.values.end(), row.data(), row.data() + width);
  if (++block.count == kMaxBlockUpdates) Flush(block);
}

std::vector<std::string> Encoder::Finish() && {
  for (Block& block : blocks_) {
    if (block.count > 0) Flush(block);
  }
  if (chunks_.empty()) return {std::string()};
  for (std::string& chunk : chunks_) AppendVarint(0, chunk);
  return std::move(chunks_);
}

void Encoder::StartChunk(const std::optional<Rules>& rules) {
  std::string& chunk = chunks_.emplace_back(1, static_cast<char>(kFormat));
  if (rules) {
    AppendRules(*rules, chunk);
  } else {
    AppendVarint(0, chunk);
  }
  chunk_updates_ = 0;
}

void Encoder::Flush(Block& block) {
  const std::size_t count = std::exchange(block.count, 0);
  if (chunks_.empty() || chunks_.back().size() + kMaxBlockBytes >= kChunkBytes ||
      chunk_updates_ + count > kMaxChunkUpdates) {
    StartChunk(std::nullopt);
  }
  chunk_updates_ += count;

  const auto values_of = [&](std::size_t column) {
    return ColumnValues{&block.values[std::popcount(block.columns & ((1U << column) - 1))],
                        block.values.size() / count, count};
  };
  std::array<Range, kColumnCount> ranges;
  std::uint64_t present = 0;
  for (std::size_t column = 0; column < kColumnCount; ++column) {
    if (((block.columns >> column) & 1) == 0) continue;
    Range& range = ranges[column] = RangeOf(values_of(column));
    if (column == kGap) range.width = std::max(range.width, kMinGapWidth);
    if (range.base != 0 || range.width != 0) present |= std::uint64_t{1} << column;
  }

  std::string& out = chunks_.back();
  AppendVarint(count, out);
  AppendVarint(block.first_slot, out);
  AppendVarint(present, out);
  for (std::size_t column = 0; column < kColumnCount; ++column) {
    if ((present >> column) & 1) AppendColumn(values_of(column), ranges[column], out);
  }
  block.values.clear();
}

}  // namespace carom::codec
