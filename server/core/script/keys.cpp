#include "server/core/script/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "server/core/script/sandbox.h"

namespace carom::script {
namespace {

// Lua stores a float that equals an integer as that integer, so only huge integers can tie as floats.
std::tuple<int, lua_Number, bool, lua_Integer, std::string_view> RankOf(const Key& key) {
  if (const auto* text = std::get_if<std::string_view>(&key.value)) return {2, 0, false, 0, *text};
  if (const auto* whole = std::get_if<lua_Integer>(&key.value))
    return {1, static_cast<lua_Number>(*whole), false, *whole, {}};
  if (const auto* number = std::get_if<lua_Number>(&key.value)) return {1, *number, true, 0, {}};
  return {0, 0, std::get<bool>(key.value), 0, {}};
}

}  // namespace

Key Key::At(lua_State* lua, int index) {
  if (lua_type(lua, index) == LUA_TSTRING) return {TextAt(lua, index)};
  if (lua_isinteger(lua, index) != 0) return {lua_tointeger(lua, index)};
  if (lua_type(lua, index) == LUA_TNUMBER) return {lua_tonumber(lua, index)};
  if (lua_isboolean(lua, index)) return {lua_toboolean(lua, index) != 0};
  Raise(lua, fmt::format("a table has a {} as a key, and those have no order", luaL_typename(lua, index)));
}

void Key::Push(lua_State* lua) const {
  if (const auto* text = std::get_if<std::string_view>(&value)) return PushText(lua, *text);
  if (const auto* whole = std::get_if<lua_Integer>(&value)) return lua_pushinteger(lua, *whole);
  if (const auto* number = std::get_if<lua_Number>(&value)) return lua_pushnumber(lua, *number);
  lua_pushboolean(lua, static_cast<int>(std::get<bool>(value)));
}

bool Key::operator<(const Key& other) const { return RankOf(*this) < RankOf(other); }

std::vector<Key> KeysOf(lua_State* lua, int table) {
  table = lua_absindex(lua, table);
  std::vector<Key> keys;
  std::size_t bytes = 0;
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
    keys.push_back(Key::At(lua, -2));
    if (const auto* text = std::get_if<std::string_view>(&keys.back().value)) bytes += text->size();
  }
  Sandbox::Of(lua).ChargeWalk(keys.size() + bytes / 64);
  return keys;
}

std::vector<Key> SortedKeysOf(lua_State* lua, int table) {
  std::vector<Key> keys = KeysOf(lua, table);
  Sandbox::Of(lua).Charge(keys.size() * std::bit_width(keys.size()) / 2);
  std::sort(keys.begin(), keys.end());
  return keys;
}

}  // namespace carom::script
