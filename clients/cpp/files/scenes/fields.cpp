#include "clients/cpp/files/scenes/fields.h"

#include <fmt/format.h>
#include <google/protobuf/reflection.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <numeric>
#include <vector>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"

namespace carom::files {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumValueDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr std::size_t kMaxComparedBytes = 64;

// The optimal string alignment distance: how many letters must be added, dropped, changed or swapped with a
// neighbour.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

const FieldDescriptor* NearestField(const Descriptor& type, std::string_view key) {
  const std::string typed = Lower(key.substr(0, kMaxComparedBytes));
  const FieldDescriptor* nearest = nullptr;
  std::size_t bound = std::max<std::size_t>(typed.size() / 3, 1) + 1;
  for (int i = 0; i < type.field_count(); ++i) {
    if (const std::size_t distance = EditDistance(typed, type.field(i)->name()); distance < bound) {
      nearest = type.field(i);
      bound = distance;
    }
  }
  return nearest;
}

// For a key that is one level too high, such as `restitution` outside `material`.
const FieldDescriptor* FieldThatHolds(const Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    const bool single_message = field->message_type() != nullptr && !field->is_repeated();
    if (single_message && field->real_containing_oneof() == nullptr &&
        FindField(*field->message_type(), key) != nullptr) {
      return field;
    }
  }
  return nullptr;
}

// Protobuf carries no other kind of string.
std::string CheckedUtf8(std::string_view text) {
  std::string valid = boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
  if (valid != text) throw BadValue(Quote(text) + " is not UTF-8 text");
  return valid;
}

// Typeset text has a minus sign or an en dash before a negative number.
std::string WithPlainMinus(std::string_view text) {
  for (const std::string_view sign : {"\u2212", "\u2013"}) {
    if (text.starts_with(sign)) return '-' + std::string(text.substr(sign.size()));
  }
  return std::string(text);
}

bool ParseBool(std::string_view text) {
  const std::string word = Lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  throw BadValue("expected true or false, found " + Quote(text));
}

const EnumValueDescriptor* ParseEnum(const google::protobuf::EnumDescriptor& type, std::string_view text) {
  const std::string word = Lower(text);
  std::string names;
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string name = Lower(type.value(i)->name());
    if (name.ends_with("_unspecified")) continue;
    if (name == word) return type.value(i);
    names += (names.empty() ? "" : ", ") + name;
  }
  throw BadValue(fmt::format("expected one of {}, found {}", names, Quote(text)));
}

void StoreAssignment(Message& message, const FieldDescriptor& map, std::string_view text) {
  const std::string_view key = text.substr(0, text.find('='));
  if (key.empty()) throw BadValue("expected KEY=VALUE, found " + Quote(text));
  for (const Message& entry : message.GetReflection()->GetRepeatedFieldRef<Message>(message, &map)) {
    if (entry.GetReflection()->GetString(entry, map.message_type()->map_key()) == key)
      throw BadValue(Quote(key) + " is given twice");
  }
  StoreEntry(message, map, key, text.substr(std::min(key.size() + 1, text.size())));
}

}  // namespace

ListShape ShapeOf(const FieldDescriptor& field) {
  const std::string_view name = field.name();
  if (!field.is_repeated() || name == "radii" || name == "masses" || name == "limits")
    return ListShape::kPlain;
  if (name == "vertices" || name == "triangles" || name == "positions" || name == "velocities" ||
      name == "spins")
    return ListShape::kRows;
  return field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE ? ListShape::kVector : ListShape::kPlain;
}

const FieldDescriptor* FindField(const Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->name() == key || type.field(i)->json_name() == key) return type.field(i);
  }
  return nullptr;
}

std::string DescribeUnknownKey(const Descriptor& type, std::string_view key) {
  const std::string unknown = "unknown key " + Quote(key);
  if (key.find(':') != std::string_view::npos) return unknown + ": put a space after the colon";
  // Between braces, the comma in 1,000 or 0,5 starts a new key.
  if (!key.empty() && key[0] >= '0' && key[0] <= '9')
    return unknown + ": write numbers as 1234.5, with no comma";
  if (const auto* holder = FieldThatHolds(type, key))
    return fmt::format("{}: it belongs in \"{}\"", unknown, holder->name());
  if (const auto* near = NearestField(type, key))
    return fmt::format("{}: did you mean \"{}\"?", unknown, near->name());
  std::string names;
  for (int i = 0; i < type.field_count(); ++i)
    names += (i == 0 ? "" : ", ") + std::string(type.field(i)->name());
  return unknown + (names.empty() ? ": none is allowed here" : ": the keys here are " + names);
}

void CheckOneOf(const Message& message, const FieldDescriptor& field) {
  const auto* choice = field.real_containing_oneof();
  const auto* rival =
      choice == nullptr ? nullptr : message.GetReflection()->GetOneofFieldDescriptor(message, choice);
  if (rival != nullptr && rival != &field) {
    throw BadValue(fmt::format("give \"{}\" or \"{}\", not both", rival->name(), field.name()));
  }
}

void StoreText(Message& message, const FieldDescriptor& field, std::string_view text) {
  if (field.is_map()) return StoreAssignment(message, field, text);
  const auto store = [&](auto set, auto add, auto value) {
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, value);
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return store(&Reflection::SetDouble, &Reflection::AddDouble, ParseNumber(WithPlainMinus(text)));
    case FieldDescriptor::CPPTYPE_UINT32:
      return store(&Reflection::SetUInt32, &Reflection::AddUInt32, ParseCount(text, UINT32_MAX));
    case FieldDescriptor::CPPTYPE_UINT64:
      return store(&Reflection::SetUInt64, &Reflection::AddUInt64, ParseCount(text, UINT64_MAX));
    case FieldDescriptor::CPPTYPE_INT64:
      return store(&Reflection::SetInt64, &Reflection::AddInt64, ParseInteger(WithPlainMinus(text)));
    case FieldDescriptor::CPPTYPE_BOOL:
      return store(&Reflection::SetBool, &Reflection::AddBool, ParseBool(text));
    case FieldDescriptor::CPPTYPE_ENUM:
      return store(&Reflection::SetEnum, &Reflection::AddEnum, ParseEnum(*field.enum_type(), text));
    case FieldDescriptor::CPPTYPE_STRING:
      if (field.is_repeated()) return message.GetReflection()->AddString(&message, &field, CheckedUtf8(text));
      return message.GetReflection()->SetString(&message, &field, CheckedUtf8(text));
    default:
      throw BadValue(fmt::format("a field of type {} cannot be written as text", field.type_name()));
  }
}

void StoreEntry(Message& message, const FieldDescriptor& map, std::string_view key, std::string_view value) {
  Message& entry = *message.GetReflection()->AddMessage(&message, &map);
  StoreText(entry, *map.message_type()->map_key(), key);
  StoreText(entry, *map.message_type()->map_value(), value);
}

}  // namespace carom::files
