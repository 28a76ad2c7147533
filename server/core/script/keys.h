// The keys of a table in one order on every machine. Lua's own follows hashes, which it seeds with addresses.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "server/core/script/lua_api.h"

namespace carom::script {

// Booleans come first, then numbers by value, then strings by their bytes. A string lives as long as the
// sandbox.
struct Key {
  // Raises an error unless the value is one of those.
  [[nodiscard]] static Key At(lua_State* lua, int index);
  void Push(lua_State* lua) const;

  [[nodiscard]] bool operator<(const Key& other) const;

  std::variant<bool, lua_Integer, lua_Number, std::string_view> value;
};

// Both charge the sandbox. KeysOf gives them in no order.
[[nodiscard]] std::vector<Key> KeysOf(lua_State* lua, int table);
[[nodiscard]] std::vector<Key> SortedKeysOf(lua_State* lua, int table);

}  // namespace carom::script
