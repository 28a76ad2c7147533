#include "proto/codec/encoder.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <span>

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

Range RangeOf(std::span<const std::int64_t> values) {
  if (values.empty()) return {};
  std::int64_t low = values[0];
  std::int64_t high = values[0];
  for (const std::int64_t value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  assert(low >= -kMaxValue && high <= kMaxValue);
  return {low, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(high - low)))};
}

void AppendColumn(std::span<const std::int64_t> values, const Range& range, std::string& out) {
  AppendVarint(Zigzag(range.base), out);
  out.push_back(static_cast<char>(range.width));
  if (range.width == 0) return;

  // Writes a whole word for each value, and moves on by the bytes that are complete.
  std::array<char, (kMaxBlockUpdates + 1) * 8> packed;
  char* cursor = packed.data();
  std::uint64_t word = 0;
  int bits = 0;
  for (const std::int64_t value : values) {
    word |= static_cast<std::uint64_t>(value - range.base) << bits;
    bits += range.width;
    std::memcpy(cursor, &word, sizeof word);
    cursor += bits >> 3;
    word >>= bits & ~7;
    bits &= 7;
  }
  out.append(packed.data(), (values.size() * range.width + 7) / 8);
}

}  // namespace

Encoder::Encoder(const std::optional<Rules>& rules) {
  if (rules) StartChunk(rules);
}

void Encoder::Add(const Update& update) {
  const bool spins = !IsZero(update.spin) || !IsZero(update.spin_rate);
  Block& block =
      blocks_[4 * static_cast<std::size_t>(update.motion) + (update.identity ? 2 : 0) + (spins ? 1 : 0)];
  auto& columns = block.columns;
  const auto add_vector = [&](Column first, const Steps& steps) {
    for (std::size_t axis = 0; axis < 3; ++axis) columns[first + axis].push_back(steps[axis]);
  };

  if (columns[kGap].empty()) {
    block.first_slot = update.slot;
    columns[kGap].push_back(0);
  } else {
    assert(update.slot > block.last_slot);
    columns[kGap].push_back(update.slot - block.last_slot - 1);
  }
  block.last_slot = update.slot;

  if (update.motion != Motion::kFlying) columns[kMotion].push_back(static_cast<std::int64_t>(update.motion));
  if (update.motion != Motion::kRemoved) {
    columns[kLead].push_back(update.lead);
    columns[kAge].push_back(update.age);
    add_vector(kPosition, update.position);
    if (update.motion != Motion::kStill) add_vector(kVelocity, update.velocity);
    if (update.motion == Motion::kAccelerating) add_vector(kAcceleration, update.acceleration);
    if (spins) add_vector(kSpin, update.spin);
    if (spins && update.motion == Motion::kAccelerating) add_vector(kSpinRate, update.spin_rate);
  }
  if (const auto& identity = update.identity) {
    const auto radius = std::bit_cast<std::int64_t>(identity->radius);
    columns[kId].push_back(static_cast<std::int64_t>(identity->id));
    columns[kRadiusHigh].push_back(radius >> 32);
    columns[kRadiusLow].push_back(radius & 0xFFFFFFFF);
    columns[kColor].push_back(identity->color ? kHasColor + *identity->color : 0);
    columns[kGroup].push_back(identity->group);
  }
  if (columns[kGap].size() == kMaxBlockUpdates) Flush(block);
}

std::vector<std::string> Encoder::Finish() && {
  for (Block& block : blocks_) {
    if (!block.columns[kGap].empty()) Flush(block);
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
  const std::size_t count = block.columns[kGap].size();
  if (chunks_.empty() || chunks_.back().size() + kMaxBlockBytes >= kChunkBytes ||
      chunk_updates_ + count > kMaxChunkUpdates) {
    StartChunk(std::nullopt);
  }
  chunk_updates_ += count;

  std::array<Range, kColumnCount> ranges;
  std::uint64_t present = 0;
  for (std::size_t column = 0; column < kColumnCount; ++column) {
    Range& range = ranges[column] = RangeOf(block.columns[column]);
    if (column == kGap) range.width = std::max(range.width, kMinGapWidth);
    if (range.base != 0 || range.width != 0) present |= std::uint64_t{1} << column;
  }

  std::string& out = chunks_.back();
  AppendVarint(count, out);
  AppendVarint(block.first_slot, out);
  AppendVarint(present, out);
  for (std::size_t column = 0; column < kColumnCount; ++column) {
    if ((present >> column) & 1) AppendColumn(block.columns[column], ranges[column], out);
    block.columns[column].clear();
  }
}

}  // namespace carom::codec
