#include "server/core/script/stored_tables.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/core/script/keys.h"
#include "server/core/script/library.h"
#include "server/core/script/sandbox.h"
#include "server/core/validation/limits.h"

namespace carom::script {
namespace {

class TableWriter {
 public:
  TableWriter(lua_State* lua, StoredTables& tables) : lua_(lua), tables_(tables) {}

  // Takes the table on top of the stack, and returns its index.
  std::uint32_t WriteTable() {
    const auto [known, is_new] = indices_.try_emplace(lua_topointer(lua_, -1), tables_.size());
    if (!is_new) return known->second;
    const std::uint32_t index = known->second;
    if (std::ssize(path_) >= kMaxScriptStateDepth)
      Refuse(fmt::format("is more than {} tables deep", kMaxScriptStateDepth));
    if (lua_getmetatable(lua_, -1) != 0) Refuse("has a metatable, which cannot be stored");
    luaL_checkstack(lua_, 4, nullptr);
    stored::ScriptTable& table = *tables_.Add();
    Count(2);
    for (const Key& key : SortedKeysOf(lua_, -1)) {
      const auto* whole = std::get_if<lua_Integer>(&key.value);
      const bool is_listed = whole != nullptr && *whole == table.list_size() + 1;
      key.Push(lua_);
      if (!is_listed) WriteValue(*table.add_pairs());
      lua_rawget(lua_, -2);
      path_.push_back(key);
      WriteValue(is_listed ? *table.add_list() : *table.add_pairs());
      path_.pop_back();
      lua_pop(lua_, 1);
    }
    return index;
  }

 private:
  void WriteValue(stored::ScriptValue& value) {
    if (lua_isboolean(lua_, -1)) {
      value.set_boolean(lua_toboolean(lua_, -1) != 0);
    } else if (lua_isinteger(lua_, -1) != 0) {
      value.set_integer(lua_tointeger(lua_, -1));
    } else if (lua_type(lua_, -1) == LUA_TNUMBER) {
      // The bits of a NaN depend on the processor.
      const double number = lua_tonumber(lua_, -1);
      value.set_number(std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number);
    } else if (lua_type(lua_, -1) == LUA_TSTRING) {
      value.set_text(std::string(TextAt(lua_, -1)));
    } else if (lua_istable(lua_, -1)) {
      value.set_table(WriteTable());
    } else {
      Refuse(fmt::format("is a {}, which cannot be stored", luaL_typename(lua_, -1)));
    }
    Count(2 + value.ByteSizeLong());
  }

  void Count(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > kMaxScriptStateBytes)
      Refuse(fmt::format("takes `state` past its limit of {} KiB", kMaxScriptStateBytes >> 10));
  }

  [[noreturn]] void Refuse(std::string_view problem) const {
    std::string path = "state";
    for (const Key& key : path_) {
      key.Push(lua_);
      const bool is_name = lua_type(lua_, -1) == LUA_TSTRING;
      PushAsText(lua_, -1);
      const std::string_view text = TextAt(lua_, -1).substr(0, kMaxNameBytes);
      path += is_name ? fmt::format(".{}", text) : fmt::format("[{}]", text);
      lua_pop(lua_, 2);
    }
    Raise(lua_, fmt::format("{} {}", path, problem));
  }

  lua_State* lua_;
  StoredTables& tables_;
  std::unordered_map<const void*, std::uint32_t> indices_;
  std::vector<Key> path_;
  std::size_t bytes_ = 0;
};

// `tables` is where the stack has the list of all the tables.
void PushStored(lua_State* lua, const stored::ScriptValue& value, int tables) {
  switch (value.kind_case()) {
    case stored::ScriptValue::kBoolean:
      return lua_pushboolean(lua, static_cast<int>(value.boolean()));
    case stored::ScriptValue::kInteger:
      return lua_pushinteger(lua, value.integer());
    case stored::ScriptValue::kNumber:
      return lua_pushnumber(lua, value.number());
    case stored::ScriptValue::kText:
      return PushText(lua, value.text());
    case stored::ScriptValue::kTable:
      if (lua_rawgeti(lua, tables, lua_Integer{value.table()} + 1) == LUA_TTABLE) return;
      break;
    case stored::ScriptValue::KIND_NOT_SET:
      break;
  }
  Raise(lua, "the stored `state` is damaged");
}

}  // namespace

void StoreTables(lua_State* lua, StoredTables& tables) {
  tables.Clear();
  TableWriter(lua, tables).WriteTable();
}

void LoadTables(lua_State* lua, const StoredTables& tables) {
  const int root = lua_gettop(lua);
  for (lua_pushnil(lua); lua_next(lua, root) != 0;) {
    lua_pop(lua, 1);
    lua_pushvalue(lua, -1);
    lua_pushnil(lua);
    lua_rawset(lua, root);
  }
  const int all = root + 1;
  lua_createtable(lua, tables.size(), 0);
  for (int index = 0; index < tables.size(); ++index) {
    index == 0 ? lua_pushvalue(lua, root)
               : lua_createtable(lua, tables[index].list_size(), tables[index].pairs_size() / 2);
    lua_rawseti(lua, all, index + 1);
  }
  for (int index = 0; index < tables.size(); ++index) {
    const stored::ScriptTable& table = tables[index];
    lua_rawgeti(lua, all, index + 1);
    for (int i = 0; i < table.list_size(); ++i) {
      PushStored(lua, table.list(i), all);
      lua_rawseti(lua, -2, i + 1);
    }
    for (int i = 0; i + 1 < table.pairs_size(); i += 2) {
      PushStored(lua, table.pairs(i), all);
      PushStored(lua, table.pairs(i + 1), all);
      lua_rawset(lua, -3);
    }
    lua_pop(lua, 1);
  }
  lua_settop(lua, root);
}

}  // namespace carom::script
