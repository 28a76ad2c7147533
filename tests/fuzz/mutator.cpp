#include "tests/fuzz/mutator.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/fuzz/row.h"
#include "tests/fuzz/target.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace carom::fuzz {
namespace {

using google::protobuf::Message;

// The index of a value that is to be appended to a list.
constexpr int kNewValue = -1;
constexpr std::size_t kMostNewBytes = 64;

// Protobuf would print a complaint at every malformed message. Its current releases lack this class.
#if GOOGLE_PROTOBUF_VERSION < 4022000
const google::protobuf::LogSilencer kSilencer;
#endif

}  // namespace

void Mutator::ChangeBytes(std::string& bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + kMostNewBytes);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
}

std::uint64_t Mutator::ChangeInteger(std::uint64_t value) {
  const std::uint64_t power = std::uint64_t{1} << Pick({8, 16, 24, 31, 32, 52, 53, 62, 63});
  const std::uint64_t bit = std::uint64_t{1} << Below(64);
  return Pick<std::uint64_t>(
      {value + 1, value - 1, value ^ bit, Below(4), Below(4), Below(40), power - Below(3), ~Below(3)});
}

// The limits on what a client may send are powers of ten, so such values land on the limits themselves.
double Mutator::ChangeReal(double value) {
  using Limits = std::numeric_limits<double>;
  const double sign = OneIn(4) ? -1 : 1;
  const double ordinary = static_cast<double>(Below(21)) / 10;
  const double limit = Pick({1e-30, 1e-9, 1e-6, 1e-3, 10.0, 100.0, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9, 1e21, 1e30});
  const double wild = Pick(
      {Limits::denorm_min(), 1e-300, 1e-160, 1e160, Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  return Pick({0.0, sign * ordinary, sign * ordinary, value + sign * ordinary / 10, value * ordinary, -value,
               std::nextafter(value, sign * Limits::infinity()), sign * limit, sign * limit, sign * wild});
}

// Names refer to each other, so most come from elsewhere in the message.
std::string Mutator::ChangeText(std::string text, const Field& field) {
  const bool is_text = field.type() == Field::TYPE_STRING;
  if (is_text && !names_.empty() && !OneIn(3)) return names_[Below(names_.size())];
  ChangeBytes(text);
  if (is_text) std::erase_if(text, [](char byte) { return (byte & 0x80) != 0; });
  return text;
}

void Mutator::ChangeMessage(Message& message) {
  parts_.clear();
  set_fields_.clear();
  names_.clear();
  Survey(message);
  if (set_fields_.empty() || OneIn(3)) return Grow(*parts_[Below(parts_.size())]);
  const FieldRef target = set_fields_[Below(set_fields_.size())];
  ChangeField(*target.message, *target.field);
}

void Mutator::Survey(Message& message) {
  const auto& access = *message.GetReflection();
  parts_.push_back(&message);
  std::vector<const Field*> fields;
  access.ListFields(message, &fields);
  for (const Field* field : fields) {
    set_fields_.push_back({&message, field});
    if (field->type() == Field::TYPE_STRING && !field->is_repeated())
      names_.push_back(access.GetString(message, field));
    if (field->type() != Field::TYPE_MESSAGE) continue;
    if (!field->is_repeated()) {
      Survey(*access.MutableMessage(&message, field));
      continue;
    }
    for (int i = 0; i < access.FieldSize(message, field); ++i)
      Survey(*access.MutableRepeatedMessage(&message, field, i));
  }
}

// Gives any field a value, or one more.
void Mutator::Grow(Message& message) {
  const auto& type = *message.GetDescriptor();
  if (type.field_count() == 0) return;
  const Field& field = *type.field(static_cast<int>(Below(type.field_count())));
  // A list of reals is a vector, or several.
  const int count = field.is_repeated() && field.type() == Field::TYPE_DOUBLE ? 3 : 1;
  for (int i = 0; i < count; ++i) ChangeValue(message, field, kNewValue);
}

void Mutator::ChangeField(Message& message, const Field& field) {
  const auto& access = *message.GetReflection();
  if (OneIn(12)) return access.ClearField(&message, &field);
  if (!field.is_repeated()) return ChangeValue(message, field, 0);
  const int size = access.FieldSize(message, &field);
  const int index = static_cast<int>(Below(size));
  if (field.type() != Field::TYPE_MESSAGE && !OneIn(8)) return ChangeValue(message, field, index);
  if (field.type() == Field::TYPE_MESSAGE && OneIn(2)) {
    const Message& original = access.GetRepeatedMessage(message, &field, index);
    return access.AddMessage(&message, &field)->CopyFrom(original);
  }
  access.SwapElements(&message, &field, index, size - 1);
  if (OneIn(2)) access.RemoveLast(&message, &field);
}

void Mutator::ChangeValue(Message& message, const Field& field, int index) {
  using Access = google::protobuf::Reflection;
  const Access& access = *message.GetReflection();
  const auto apply = [&]<typename Value>(Value (Access::*get)(const Message&, const Field*) const, auto set,
                                         auto get_at, auto set_at, auto add, const auto& change) {
    if (!field.is_repeated()) {
      (access.*set)(&message, &field, static_cast<Value>(change((access.*get)(message, &field))));
    } else if (index == kNewValue) {
      (access.*add)(&message, &field, static_cast<Value>(change(Value())));
    } else {
      const auto value = static_cast<Value>(change((access.*get_at)(message, &field, index)));
      (access.*set_at)(&message, &field, index, value);
    }
  };
// Reflection has five methods for each type, which differ only in their names.
#define CAROM_ACCESSORS(Type)                                                                     \
  &Access::Get##Type, &Access::Set##Type, &Access::GetRepeated##Type, &Access::SetRepeated##Type, \
      &Access::Add##Type
  const auto integer = [&](auto value) { return ChangeInteger(static_cast<std::uint64_t>(value)); };
  const auto real = [&](double value) { return ChangeReal(value); };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return apply(CAROM_ACCESSORS(Int32), integer);
    case Field::CPPTYPE_INT64:
      return apply(CAROM_ACCESSORS(Int64), integer);
    case Field::CPPTYPE_UINT32:
      return apply(CAROM_ACCESSORS(UInt32), integer);
    case Field::CPPTYPE_UINT64:
      return apply(CAROM_ACCESSORS(UInt64), integer);
    case Field::CPPTYPE_DOUBLE:
      return apply(CAROM_ACCESSORS(Double), real);
    case Field::CPPTYPE_FLOAT:
      return apply(CAROM_ACCESSORS(Float), real);
    case Field::CPPTYPE_BOOL:
      return apply(CAROM_ACCESSORS(Bool), [](bool value) { return !value; });
    case Field::CPPTYPE_ENUM:
      return apply(CAROM_ACCESSORS(EnumValue),
                   [&](int) { return Below(field.enum_type()->value_count() + 1); });
    case Field::CPPTYPE_STRING:
      // Current releases overload SetString.
      return apply(
          &Access::GetString,
          static_cast<void (Access::*)(Message*, const Field*, std::string) const>(&Access::SetString),
          &Access::GetRepeatedString, &Access::SetRepeatedString, &Access::AddString,
          [&](const std::string& text) { return ChangeText(text, field); });
    case Field::CPPTYPE_MESSAGE:
      return Grow(field.is_repeated() ? *access.AddMessage(&message, &field)
                                      : *access.MutableMessage(&message, &field));
  }
#undef CAROM_ACCESSORS
}

// A map's order would otherwise differ from run to run.
std::string Mutator::Serialize(const Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&stream);
  }
  return bytes;
}

std::size_t Deliver(const std::string& changed, std::uint8_t* data, std::size_t size, std::size_t max_size) {
  if (changed.size() > max_size) return size;
  std::ranges::copy(changed, data);
  return changed.size();
}

std::size_t MutateRow(std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned seed) {
  Mutator mutator(seed);
  Row row = SplitRow(BytesOf(data, size));
  if (row.empty()) row.emplace_back();
  mutator.OneIn(10) ? mutator.Rearrange(row) : Mutator::ChangeBytes(row[mutator.Below(row.size())]);
  return Deliver(JoinRow(row), data, size, max_size);
}

}  // namespace carom::fuzz
