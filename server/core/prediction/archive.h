// Plain data to bytes and back, bit for bit, whatever the size of a pointer.
//
// A struct is its fields in order, so a new field of the physics needs no line here. A whole number is a
// varint. A double is a count and that many of its bytes, from the top, so zero and round numbers are short.
// This is no stored format: it changes with the physics, and kExactVersion with it.
#pragma once

#include <bit>
#include <bitset>
#include <boost/pfr/core.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "server/core/physics/model/particle.h"

namespace carom::prediction {

// Returns null for a shape that it cannot make.
using ShapeMaker = std::function<geometry::ShapePtr(const geometry::ShapeSpec&)>;

// A double takes from none to all of its bytes.
inline constexpr std::size_t kDoubleSizes = sizeof(double) + 1;

class ArchiveWriter {
 public:
  explicit ArchiveWriter(std::string& bytes) : bytes_(bytes) {}

  template <class Value>
  void Write(const Value& value) {
    if constexpr (std::is_enum_v<Value> || std::is_integral_v<Value>) {
      auto rest = static_cast<std::uint64_t>(value);
      for (; rest >= 0x80; rest >>= 7) bytes_.push_back(static_cast<char>(rest | 0x80));
      bytes_.push_back(static_cast<char>(rest));
    } else {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->Write(field); });
    }
  }
  void Write(double value) {
    Write(SizeOf(value));
    WriteBytesOf(value);
  }
  // The three counts share a number.
  void Write(const geometry::Vec3& v) {
    Write(SizeOf(v.x) + kDoubleSizes * (SizeOf(v.y) + kDoubleSizes * SizeOf(v.z)));
    for (int axis = 0; axis < 3; ++axis) WriteBytesOf(v[axis]);
  }
  void Write(const glm::dmat3& m) { WriteEach(m[0], m[1], m[2]); }
  void Write(const geometry::Pose& pose) { WriteEach(pose.position(), pose.rotation()); }
  void Write(const geometry::ShapePtr& shape) { Write(SpecOf(*shape)); }
  void Write(const std::string& text) {
    Write(text.size());
    bytes_ += text;
  }
  void Write(const physics::ParticleSnapshot& particle) {
    const auto& [id, path, segment, body, expiry, spin, extras] = particle;
    Write(id);
    if (id == physics::ParticleId{}) return;
    WriteEach(path, segment, body, expiry, spin, static_cast<bool>(extras));
    if (extras) Write(*extras);
  }
  template <std::size_t kCount>
  void Write(const std::bitset<kCount>& bits) {
    Write(bits.to_ullong());
  }
  template <class Value>
  void Write(const std::optional<Value>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }
  template <class Item>
  void Write(const std::vector<Item>& items) {
    Write(items.size());
    for (const Item& item : items) Write(item);
  }
  template <class Item>
  void Write(const std::set<Item>& items) {
    Write(std::vector(items.begin(), items.end()));
  }
  template <class Key, class Value>
  void Write(const std::map<Key, Value>& entries) {
    Write(entries.size());
    for (const auto& [key, value] : entries) WriteEach(key, value);
  }
  template <class... Kinds>
  void Write(const std::variant<Kinds...>& value) {
    Write(value.index());
    std::visit([this](const auto& held) { this->Write(held); }, value);
  }

 private:
  [[nodiscard]] static std::size_t SizeOf(double value) {
    return sizeof value - std::countr_zero(std::bit_cast<std::uint64_t>(value)) / 8;
  }
  void WriteBytesOf(double value) {
    for (auto rest = std::bit_cast<std::uint64_t>(value); rest != 0; rest <<= 8)
      bytes_.push_back(static_cast<char>(rest >> 56));
  }
  void WriteEach(const auto&... values) { (Write(values), ...); }

  std::string& bytes_;
};

// Reads into values as they are when new. After bytes that no writer gives, it has failed and reads zeros.
class ArchiveReader {
 public:
  ArchiveReader(std::string_view bytes, const ShapeMaker& make_shape)
      : rest_(bytes), make_shape_(make_shape) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  template <class Value>
  void Read(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      value = Value{Next<std::underlying_type_t<Value>>()};
    } else if constexpr (std::is_integral_v<Value>) {
      value = static_cast<Value>(ReadVarint(std::numeric_limits<Value>::max()));
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { this->Read(field); });
    }
  }
  void Read(double& value) { value = ReadDouble(ReadVarint(kDoubleSizes - 1)); }
  void Read(geometry::Vec3& v) {
    std::uint64_t sizes = ReadVarint(kDoubleSizes * kDoubleSizes * kDoubleSizes - 1);
    for (int axis = 0; axis < 3; ++axis, sizes /= kDoubleSizes) v[axis] = ReadDouble(sizes % kDoubleSizes);
  }
  void Read(glm::dmat3& m) { ReadEach(m[0], m[1], m[2]); }
  void Read(geometry::Pose& pose) {
    const auto position = Next<geometry::Vec3>();
    pose = geometry::Pose::FromMatrix(position, Next<glm::dmat3>());
  }
  void Read(geometry::ShapePtr& shape) {
    const auto spec = Next<geometry::ShapeSpec>();
    if (!has_failed_) shape = make_shape_(spec);
  }
  void Read(std::string& text) {
    const std::size_t size = ReadCount();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  void Read(physics::ParticleSnapshot& particle) {
    auto& [id, path, segment, body, expiry, spin, extras] = particle;
    Read(id);
    if (id == physics::ParticleId{}) return;
    ReadEach(path, segment, body, expiry, spin);
    if (Next<bool>()) extras = Next<physics::ParticleExtras>();
  }
  template <std::size_t kCount>
  void Read(std::bitset<kCount>& bits) {
    bits = Next<std::uint64_t>();
  }
  template <class Value>
  void Read(std::optional<Value>& value) {
    if (Next<bool>()) value = Next<Value>();
  }
  template <class Item>
  void Read(std::vector<Item>& items) {
    for (std::size_t left = ReadCount(); left > 0 && !has_failed_; --left) Read(items.emplace_back());
  }
  template <class Item>
  void Read(std::set<Item>& items) {
    for (const Item& item : Next<std::vector<Item>>()) items.insert(item);
  }
  template <class Key, class Value>
  void Read(std::map<Key, Value>& entries) {
    for (std::size_t left = ReadCount(); left > 0 && !has_failed_; --left) Read(entries[Next<Key>()]);
  }
  template <class... Kinds>
  void Read(std::variant<Kinds...>& value) {
    std::uint64_t index = ReadVarint(sizeof...(Kinds) - 1);
    ((index-- == 0 ? void(value = Next<Kinds>()) : void()), ...);
  }

 private:
  // Far more items than any list has. An empty slot takes one byte here, and hundreds in memory.
  static constexpr std::size_t kMaxCount = 1 << 16;

  template <class Value>
  [[nodiscard]] Value Next() {
    Value value{};
    Read(value);
    return value;
  }
  void ReadEach(auto&... values) { (Read(values), ...); }

  [[nodiscard]] std::uint64_t ReadVarint(std::uint64_t most) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80 && value <= most) return value;
      if (byte < 0x80) break;
    }
    Fail();
    return 0;
  }
  [[nodiscard]] double ReadDouble(std::uint64_t size) {
    if (size > rest_.size()) Fail();
    std::uint64_t bits = 0;
    for (std::uint64_t i = 0; i < size && !has_failed_; ++i, rest_.remove_prefix(1))
      bits |= std::uint64_t{static_cast<std::uint8_t>(rest_.front())} << (56 - 8 * i);
    if (std::isnan(std::bit_cast<double>(bits))) Fail();
    return has_failed_ ? 0 : std::bit_cast<double>(bits);
  }
  // Every item takes a byte at least.
  [[nodiscard]] std::size_t ReadCount() {
    const auto count = static_cast<std::size_t>(ReadVarint(kMaxCount));
    if (count > rest_.size()) Fail();
    return has_failed_ ? 0 : count;
  }
  void Fail() {
    has_failed_ = true;
    rest_ = {};
  }

  std::string_view rest_;
  const ShapeMaker& make_shape_;
  bool has_failed_ = false;
};

}  // namespace carom::prediction
