#include "server/core/script/constants.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "server/core/physics/model/digest.h"
#include "server/core/script/sandbox.h"

namespace carom::script {
namespace {

// Nothing is ever freed in a sandbox, so an address stands for one object.
std::uint64_t IdentityOf(lua_State* lua, int index, int type) {
  if (type == LUA_TBOOLEAN) return lua_toboolean(lua, index);
  if (type != LUA_TNUMBER) return std::bit_cast<std::uintptr_t>(lua_topointer(lua, index));
  return lua_isinteger(lua, index) != 0 ? lua_tointeger(lua, index)
                                        : std::bit_cast<std::uint64_t>(lua_tonumber(lua, index));
}

// Of an object, a key and a value on top of the stack.
std::uint64_t DigestOfMember(lua_State* lua) {
  const int key_type = lua_type(lua, -2);
  const int value_type = lua_type(lua, -1);
  return physics::Digest(IdentityOf(lua, -3, LUA_TTABLE), IdentityOf(lua, -2, key_type),
                         IdentityOf(lua, -1, value_type),
                         static_cast<std::uint64_t>(key_type << 8 | value_type));
}

// Takes the table or function on top of the stack. Calls `visit` with each key and value of it on top
// instead.
void ForEachMember(lua_State* lua, bool is_globals, const auto& visit) {
  const int object = lua_gettop(lua);
  if (lua_istable(lua, object)) {
    for (lua_pushnil(lua); lua_next(lua, object) != 0; lua_pop(lua, 1)) {
      if (!is_globals || lua_type(lua, -2) != LUA_TSTRING || TextAt(lua, -2) != "state") visit();
    }
    lua_pushnil(lua);
    if (lua_getmetatable(lua, object) != 0) visit();
  } else if (lua_iscfunction(lua, object) == 0) {
    for (int upvalue = 1;; ++upvalue) {
      lua_settop(lua, object);
      lua_pushinteger(lua, upvalue);
      if (lua_getupvalue(lua, object, upvalue) == nullptr) break;
      visit();
    }
  }
  lua_settop(lua, object);
}

// The list is on top of the stack, and begins with the globals. `visit` may add to it.
std::uint64_t DigestOfList(lua_State* lua, const auto& visit) {
  std::uint64_t sum = 0;
  for (lua_Integer index = 1; lua_rawgeti(lua, -1, index) != LUA_TNIL; ++index, lua_pop(lua, 1)) {
    ForEachMember(lua, index == 1, [&] {
      sum += DigestOfMember(lua);
      visit();
    });
  }
  lua_pop(lua, 1);
  return sum;
}

}  // namespace

void Constants::Record(lua_State* lua) {
  lua_getglobal(lua, "state");
  const void* state = lua_topointer(lua, -1);
  lua_pop(lua, 1);
  lua_newtable(lua);
  const int list = lua_gettop(lua);
  lua_Integer count = 0;
  const auto add = [&](int index) {
    const bool may_change =
        lua_istable(lua, index) || (lua_isfunction(lua, index) && lua_iscfunction(lua, index) == 0);
    const void* object = lua_topointer(lua, index);
    if (!may_change || object == state || !listed_.insert(object).second) return;
    lua_pushvalue(lua, index);
    lua_rawseti(lua, list, ++count);
  };
  lua_pushglobaltable(lua);
  add(-1);
  lua_pop(lua, 1);
  digest_ = DigestOfList(lua, [&] {
    add(-2);
    add(-1);
    ++size_;
  });
  list_ = luaL_ref(lua, LUA_REGISTRYINDEX);
}

bool Constants::ShareWithState(lua_State* lua) const {
  lua_newtable(lua);
  const int queue = lua_gettop(lua);
  std::unordered_set<const void*> seen;
  lua_Integer count = 0;
  const auto add = [&] {
    if (!lua_istable(lua, -1) || !seen.insert(lua_topointer(lua, -1)).second) return;
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, queue, ++count);
  };
  lua_getglobal(lua, "state");
  add();
  for (lua_Integer index = 1; index <= count; ++index) {
    lua_settop(lua, queue);
    lua_rawgeti(lua, queue, index);
    ForEachMember(lua, false, add);
  }
  lua_settop(lua, queue - 1);
  return std::ranges::any_of(seen, [&](const void* table) { return listed_.contains(table); });
}

bool Constants::HaveChanged(lua_State* lua) const {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, list_);
  const std::uint64_t digest = DigestOfList(lua, [] {});
  lua_pop(lua, 1);
  return digest != digest_;
}

}  // namespace carom::script
