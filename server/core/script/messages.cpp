#include "server/core/script/messages.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/core/script/keys.h"
#include "server/core/script/sandbox.h"
#include "server/core/validation/limits.h"

namespace carom::script {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr std::uint64_t kStepsPerMessage = 32;
constexpr std::uint64_t kStepsPerValue = 2;
constexpr std::size_t kTextBytesPerStep = 8;

// `index` is negative for a field that is no list.
void PushValue(lua_State* lua, const Message& message, const FieldDescriptor& field, int index) {
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return index < 0 ? (reflection.*single)(message, &field) : (reflection.*repeated)(message, &field, index);
  };
  Sandbox::Of(lua).Charge(kStepsPerValue);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return lua_pushnumber(lua, get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
    case FieldDescriptor::CPPTYPE_INT64:
      return lua_pushinteger(lua, get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
    case FieldDescriptor::CPPTYPE_UINT32:
      return lua_pushinteger(lua, get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
    case FieldDescriptor::CPPTYPE_UINT64:
      return lua_pushinteger(
          lua, static_cast<lua_Integer>(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64)));
    case FieldDescriptor::CPPTYPE_BOOL:
      return lua_pushboolean(lua, static_cast<int>(get(&Reflection::GetBool, &Reflection::GetRepeatedBool)));
    case FieldDescriptor::CPPTYPE_ENUM:
      return PushText(lua, boost::to_lower_copy(
                               std::string(get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name())));
    case FieldDescriptor::CPPTYPE_STRING:
      return PushText(lua, get(&Reflection::GetString, &Reflection::GetRepeatedString));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return PushMessage(lua, index < 0 ? reflection.GetMessage(message, &field)
                                        : reflection.GetRepeatedMessage(message, &field, index));
    default:
      return lua_pushnil(lua);  // The protocol has no other types.
  }
}

bool IsLeftOut(const Message& message, const FieldDescriptor& field) {
  const Reflection& reflection = *message.GetReflection();
  if (field.is_repeated())
    return field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE && reflection.FieldSize(message, &field) == 0;
  const bool is_side = field.name() == "particle" || field.name() == "collider" || field.name() == "other";
  const bool is_text =
      field.cpp_type() == FieldDescriptor::CPPTYPE_STRING && field.name() != "name" && field.name() != "text";
  return (field.has_presence() || is_side || is_text) && !reflection.HasField(message, &field);
}

[[noreturn]] void RefuseType(lua_State* lua, std::string_view wanted, const Checker& checker) {
  checker.Refuse("", fmt::format("is a {}, but must be {}", luaL_typename(lua, -1), wanted));
}

[[noreturn]] void RefuseKey(std::string_view key, const google::protobuf::Descriptor& type,
                            const Checker& checker) {
  std::string keys;
  for (int i = 0; i < type.field_count(); ++i) keys.append(i == 0 ? "" : ", ").append(type.field(i)->name());
  checker.Refuse("", fmt::format("there is no key {}; the keys are {}", Quote(key), keys));
}

template <class Whole>
Whole ReadWhole(lua_State* lua, const Checker& checker) {
  if (lua_type(lua, -1) != LUA_TNUMBER) RefuseType(lua, "a number", checker);
  int is_whole = 0;
  const lua_Integer value = lua_tointegerx(lua, -1, &is_whole);
  if (is_whole == 0) checker.Refuse("", fmt::format("{} is not a whole number", lua_tonumber(lua, -1)));
  if (!std::in_range<Whole>(value))
    checker.Refuse("", fmt::format("{} is too {}", value, value < 0 ? "low" : "high"));
  return static_cast<Whole>(value);
}

// Texts that are only shown, and their limits. They are often made of players' names and messages, which must
// not be able to stop the session, so they are cut to fit.
const std::map<std::string_view, std::size_t> kShownTexts{
    {"carom.v1.SetDisplay.status", kMaxLineBytes},
    {"carom.v1.ChangeSeat.status", kMaxLineBytes},
    {"carom.v1.ChangeSeat.stand_in", kMaxNameBytes},
    {"carom.v1.Card.Row.cells", kMaxNameBytes},
    {"carom.v1.EndRound.winner", kMaxNameBytes},
    {"carom.v1.SetMetadata.EntriesEntry.value", kMaxMetadataValueBytes}};

// A number stands for its digits, as it does elsewhere in Lua.
std::string ReadText(lua_State* lua, const FieldDescriptor& field, const Checker& checker) {
  if (lua_isstring(lua, -1) == 0) RefuseType(lua, "a string", checker);
  const std::string_view text = TextAt(lua, -1);
  Sandbox::Of(lua).Charge(text.size() / kTextBytesPerStep);
  if (const auto shown = kShownTexts.find(field.full_name()); shown != kShownTexts.end())
    return Printable(text, shown->second);
  if (!IsUtf8(text)) checker.Refuse("", "is not valid UTF-8");
  return std::string(text);
}

// Sets a field from the top of the stack, or adds to it if it is a list.
void ReadValue(lua_State* lua, Message& message, const FieldDescriptor& field, const Checker& checker) {
  const Reflection& reflection = *message.GetReflection();
  const auto store = [&](auto set, auto add, auto value) {
    field.is_repeated() ? (reflection.*add)(&message, &field, value)
                        : (reflection.*set)(&message, &field, value);
  };
  Sandbox::Of(lua).Charge(kStepsPerValue);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      if (lua_type(lua, -1) != LUA_TNUMBER) RefuseType(lua, "a number", checker);
      return store(&Reflection::SetDouble, &Reflection::AddDouble, lua_tonumber(lua, -1));
    case FieldDescriptor::CPPTYPE_INT64:
      return store(&Reflection::SetInt64, &Reflection::AddInt64, ReadWhole<std::int64_t>(lua, checker));
    case FieldDescriptor::CPPTYPE_UINT32:
      return store(&Reflection::SetUInt32, &Reflection::AddUInt32, ReadWhole<std::uint32_t>(lua, checker));
    case FieldDescriptor::CPPTYPE_UINT64:
      return store(&Reflection::SetUInt64, &Reflection::AddUInt64, ReadWhole<std::uint64_t>(lua, checker));
    case FieldDescriptor::CPPTYPE_BOOL:
      if (!lua_isboolean(lua, -1)) RefuseType(lua, "true or false", checker);
      return store(&Reflection::SetBool, &Reflection::AddBool, lua_toboolean(lua, -1) != 0);
    case FieldDescriptor::CPPTYPE_ENUM: {
      const std::string text = ReadText(lua, field, checker);
      const auto* value = field.enum_type()->FindValueByName(boost::to_upper_copy(text));
      if (value == nullptr) checker.Refuse("", Quote(text) + " is none of its choices");
      return store(&Reflection::SetEnum, &Reflection::AddEnum, value);
    }
    case FieldDescriptor::CPPTYPE_STRING:
      if (field.is_repeated()) return reflection.AddString(&message, &field, ReadText(lua, field, checker));
      return reflection.SetString(&message, &field, ReadText(lua, field, checker));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ReadMessage(lua,
                         field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                             : *reflection.MutableMessage(&message, &field),
                         checker);
    default:
      checker.Refuse("", "is not for scripts");
  }
}

void ReadMap(lua_State* lua, Message& message, const FieldDescriptor& field, const Checker& checker) {
  for (const Key& key : SortedKeysOf(lua, -1)) {
    Message& entry = *message.GetReflection()->AddMessage(&message, &field);
    Sandbox::Of(lua).Charge(kStepsPerMessage);
    key.Push(lua);
    ReadValue(lua, entry, *field.message_type()->map_key(), checker);
    lua_pop(lua, 1);
    key.Push(lua);
    lua_rawget(lua, -2);
    ReadValue(lua, entry, *field.message_type()->map_value(), checker);
    lua_pop(lua, 1);
  }
}

// With `takes_rows`, a list may be given as a list of lists, as a mesh's vertices are.
void ReadField(lua_State* lua, Message& message, const FieldDescriptor& field, const Checker& checker,
               bool takes_rows) {
  luaL_checkstack(lua, 4, nullptr);
  const Checker at = checker.In(field.name());
  if (!field.is_repeated()) return ReadValue(lua, message, field, at);
  if (!lua_istable(lua, -1)) RefuseType(lua, field.is_map() ? "a table" : "a list", at);
  if (field.is_map()) return ReadMap(lua, message, field, at);
  const auto count = std::ssize(KeysOf(lua, -1));
  for (lua_Integer index = 1; index <= count; ++index) {
    if (lua_rawgeti(lua, -1, index) == LUA_TNIL)
      at.Refuse("", "must be a list, such as {1, 2, 3}, with no names or gaps");
    if (takes_rows && lua_istable(lua, -1)) {
      ReadField(lua, message, field, checker, false);
    } else {
      ReadValue(lua, message, field, field.message_type() == nullptr ? at : checker.In(field.name(), index));
    }
    lua_pop(lua, 1);
  }
}

}  // namespace

void PushMessage(lua_State* lua, const Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  luaL_checkstack(lua, 4, nullptr);
  lua_createtable(lua, 0, 8);
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (IsLeftOut(message, field)) continue;
    PushText(lua, field.name());
    if (field.is_repeated()) {
      const int size = message.GetReflection()->FieldSize(message, &field);
      lua_createtable(lua, size, 0);
      for (int index = 0; index < size; ++index) {
        PushValue(lua, message, field, index);
        lua_rawseti(lua, -2, index + 1);
      }
    } else {
      PushValue(lua, message, field, -1);
    }
    lua_rawset(lua, -3);
  }
}

void ReadMessage(lua_State* lua, Message& message, const Checker& checker) {
  if (!lua_istable(lua, -1)) {
    const bool has_name = message.GetDescriptor()->FindFieldByName("name") != nullptr;
    RefuseType(lua, has_name ? "a table, such as {name = ...}" : "a table", checker);
  }
  luaL_checkstack(lua, 4, nullptr);
  Sandbox::Of(lua).Charge(kStepsPerMessage);
  for (const Key& key : SortedKeysOf(lua, -1)) {
    const auto* name = std::get_if<std::string_view>(&key.value);
    if (name == nullptr) checker.Refuse("", "must have names for its keys, as in {name = value}");
    const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(std::string(*name));
    if (field == nullptr) RefuseKey(*name, *message.GetDescriptor(), checker);
    const auto* choice = field->real_containing_oneof();
    if (choice != nullptr && message.GetReflection()->HasOneof(message, choice)) {
      checker.Refuse(
          "", fmt::format("give either {} or {}, not both",
                          message.GetReflection()->GetOneofFieldDescriptor(message, choice)->name(), *name));
    }
    key.Push(lua);
    lua_rawget(lua, -2);
    const auto type = field->cpp_type();
    ReadField(lua, message, *field, checker,
              type == FieldDescriptor::CPPTYPE_DOUBLE || type == FieldDescriptor::CPPTYPE_UINT32);
    lua_pop(lua, 1);
  }
}

}  // namespace carom::script
