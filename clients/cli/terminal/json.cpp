#include "clients/cli/terminal/json.h"

#include <fmt/format.h>
#include <google/protobuf/reflection.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include "carom/v1/query.pb.h"
#include "carom/v1/state.pb.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/files/scenes/fields.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

template <typename Number>
void AppendNumber(Number number, std::string& out) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

void AppendString(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    if (const auto control = LeadingControl(text)) {
      out += fmt::format("\\u{:04x}", control->code);
      text.remove_prefix(control->bytes);
      continue;
    }
    if (text[0] == '"' || text[0] == '\\') out += '\\';
    out += text[0];
    text.remove_prefix(1);
  }
  out += '"';
}

// `index` is read only if the field is repeated.
void AppendValue(const Message& message, const FieldDescriptor& field, int index, std::string& out) {
  const Reflection* reflection = message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return field.is_repeated() ? (reflection->*repeated)(message, &field, index)
                               : (reflection->*single)(message, &field);
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE: {
      const double number = get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
      return std::isfinite(number) ? AppendNumber(number, out) : void(out += "null");
    }
    case FieldDescriptor::CPPTYPE_UINT32:
      return AppendNumber(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32), out);
    case FieldDescriptor::CPPTYPE_UINT64:
      return AppendNumber(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64), out);
    case FieldDescriptor::CPPTYPE_INT64:
      return AppendNumber(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64), out);
    case FieldDescriptor::CPPTYPE_BOOL:
      out += get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false";
      return;
    case FieldDescriptor::CPPTYPE_STRING:
      return AppendString(get(&Reflection::GetString, &Reflection::GetRepeatedString), out);
    case FieldDescriptor::CPPTYPE_ENUM:
      return AppendString(files::Lower(get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name()), out);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AppendJson(field.is_repeated() ? reflection->GetRepeatedMessage(message, &field, index)
                                            : reflection->GetMessage(message, &field),
                        out);
    default:
      throw std::logic_error(fmt::format("no JSON form for a field of type {}", field.type_name()));
  }
}

// The protocol may leave a vector empty to mean its default.
std::string_view DefaultOf(const FieldDescriptor& vector) {
  if (vector.name() == "scale") return "1,1,1";
  if (vector.name() == "half_extents") return "0.5,0.5,0.5";
  return vector.name() == "direction" ? "0,1,0" : "0,0,0";
}

// An event has only the fields of its kind.
bool IsForOtherEvents(const v1::Event& event, std::string_view field) {
  const v1::Event::Type type = event.type();
  if (field == "position" || field == "normal" || field == "impulse")
    return type >= v1::Event::JOINED && type != v1::Event::STRIKE;
  if (field == "seat") return type != v1::Event::STRIKE && type != v1::Event::MESSAGE;
  return field == "text" && type != v1::Event::MESSAGE && type != v1::Event::PRINT;
}

bool IsAbsent(const Message& message, const FieldDescriptor& field) {
  const auto* type = field.containing_type();
  const bool only_in_periodic_space = field.name() == "unwrapped_position" || field.name() == "pressure";
  if (type == v1::Region::descriptor() || only_in_periodic_space)
    return message.GetReflection()->FieldSize(message, &field) == 0;
  if (type == v1::Event::descriptor() &&
      IsForOtherEvents(static_cast<const v1::Event&>(message), field.name()))
    return true;
  // An event or a hit is with either a collider or a particle, and has an id of zero for the other.
  const bool is_participant =
      (type == v1::Event::descriptor() || type == v1::Hit::descriptor()) &&
      (field.name() == "collider" || field.name() == "particle" || field.name() == "other");
  return (is_participant || field.has_presence()) && !message.GetReflection()->HasField(message, &field);
}

void AppendList(const Message& message, const FieldDescriptor& field, std::string& out) {
  const int size = message.GetReflection()->FieldSize(message, &field);
  out += '[';
  if (size == 0 && files::ShapeOf(field) == files::ListShape::kVector) out += DefaultOf(field);
  for (int i = 0; i < size; ++i) {
    if (i > 0) out += ',';
    AppendValue(message, field, i, out);
  }
  out += ']';
}

void AppendMap(const Message& message, const FieldDescriptor& map, std::string& out) {
  std::map<std::string, std::string> sorted;
  for (const Message& entry : message.GetReflection()->GetRepeatedFieldRef<Message>(message, &map)) {
    std::string& value = sorted[entry.GetReflection()->GetString(entry, map.message_type()->map_key())];
    AppendValue(entry, *map.message_type()->map_value(), 0, value);
  }
  out += '{';
  for (const auto& [key, value] : sorted) {
    if (out.back() != '{') out += ',';
    AppendString(key, out);
    out.append(":").append(value);
  }
  out += '}';
}

}  // namespace

void AppendJson(const Message& message, std::string& out) {
  const auto& type = *message.GetDescriptor();
  out += '{';
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (IsAbsent(message, field)) continue;
    out.append(out.back() == '{' ? "\"" : ",\"").append(field.name()).append("\":");
    if (field.is_map()) {
      AppendMap(message, field, out);
    } else if (field.is_repeated()) {
      AppendList(message, field, out);
    } else {
      AppendValue(message, field, 0, out);
    }
  }
  out += '}';
}

std::string ToJson(const Message& message) {
  std::string json;
  AppendJson(message, json);
  return json;
}

std::string ToJson(std::string_view text) {
  std::string json;
  AppendString(text, json);
  return json;
}

}  // namespace carom::cli
