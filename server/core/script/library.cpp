#include "server/core/script/library.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <string_view>
#include <vector>

#include "server/core/script/keys.h"
#include "server/core/script/math_library.h"
#include "server/core/script/pattern_trial.h"
#include "server/core/script/sandbox.h"
#include "server/core/validation/limits.h"

namespace carom::script {
namespace {

// The most values that one call may give.
constexpr int kMaxResults = 1000;
// So many steps of a loop in C take as long as one instruction.
constexpr double kLoopsPerStep = 8;

void ChargeLoops(lua_State* lua, double loops) {
  Sandbox::Of(lua).Charge(static_cast<std::uint64_t>(std::clamp(loops / kLoopsPerStep, 0.0, 1e15)));
}

// For a closure made by Wrap.
int CallOriginal(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(1))(lua); }

// A script's own `__len` could answer differently when the original function asks.
double LengthOfList(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  if (luaL_getmetafield(lua, 1, "__len") != LUA_TNIL)
    Raise(lua, "the functions of `table` take no table with __len");
  return static_cast<double>(lua_rawlen(lua, 1));
}

// For an argument that must be a whole number.
double NumberAt(lua_State* lua, int index, double fallback) {
  return static_cast<double>(luaL_optinteger(lua, index, static_cast<lua_Integer>(fallback)));
}

// Where a search begins, from its argument at `index`.
std::size_t StartAt(lua_State* lua, int index) {
  const auto length = static_cast<lua_Integer>(TextAt(lua, 1).size());
  const lua_Integer position = luaL_optinteger(lua, index, 1);
  return std::clamp<lua_Integer>(position > 0   ? position - 1
                                 : position < 0 ? length + position
                                                : 0,
                                 0, length + 1);
}

// `search` is what the function does with a pattern that has no anchor. Returns the steps that were charged.
std::uint64_t ChargeSearch(lua_State* lua, std::size_t start, void (PatternTrial::*search)(std::size_t),
                           bool takes_anchor = true) {
  const std::string_view text = TextAt(lua, 1);
  const std::string_view pattern = TextAt(lua, 2);
  const bool is_anchored = takes_anchor && pattern.starts_with('^');
  PatternTrial trial(text, pattern.substr(is_anchored ? 1 : 0), kMaxScriptSteps);
  if (!is_anchored) {
    (trial.*search)(start);
  } else if (start <= text.size()) {
    trial.MatchAt(start);
  }
  Sandbox::Of(lua).Charge(trial.work());
  return trial.work();
}

int Match(lua_State* lua) {
  ChargeSearch(lua, StartAt(lua, 3), &PatternTrial::FindFirst);
  return CallOriginal(lua);
}

int Find(lua_State* lua) {
  // Lua takes a pattern with none of these for plain text, even if it has a ')'.
  if (lua_toboolean(lua, 4) == 0 && TextAt(lua, 2).find_first_of("^$*+?.([%-") != std::string_view::npos)
    return Match(lua);
  ChargeLoops(lua, static_cast<double>(TextAt(lua, 1).size()) *
                       (1 + static_cast<double>(TextAt(lua, 2).size()) / 32));
  return CallOriginal(lua);
}

// Its upvalues are Lua's iterator, the steps of its whole search, and whether it has ended. Each call after
// the end searches the rest of the text again.
int NextMatch(lua_State* lua) {
  if (lua_toboolean(lua, lua_upvalueindex(3)) != 0)
    Sandbox::Of(lua).Charge(lua_tointeger(lua, lua_upvalueindex(2)));
  // So does a call after an error.
  lua_pushboolean(lua, 1);
  lua_replace(lua, lua_upvalueindex(3));
  lua_settop(lua, 0);
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_call(lua, 0, LUA_MULTRET);
  const int results = lua_gettop(lua);
  luaL_checkstack(lua, 1, nullptr);
  lua_pushboolean(lua, static_cast<int>(results == 0));
  lua_replace(lua, lua_upvalueindex(3));
  return results;
}

int MatchAll(lua_State* lua) {
  const std::uint64_t steps = ChargeSearch(lua, StartAt(lua, 3), &PatternTrial::FindAll, false);
  CallOriginal(lua);
  lua_pushinteger(lua, static_cast<lua_Integer>(steps));
  lua_pushboolean(lua, 0);
  lua_pushcclosure(lua, NextMatch, 3);
  return 1;
}

int Substitute(lua_State* lua) {
  // Each match may go through the whole replacement, even if that adds nothing.
  if (lua_type(lua, 3) == LUA_TSTRING)
    ChargeLoops(lua, static_cast<double>(TextAt(lua, 1).size() * TextAt(lua, 3).size()) / 4);
  ChargeSearch(lua, 0, &PatternTrial::FindAll);
  return CallOriginal(lua);
}

int Repeat(lua_State* lua) {
  ChargeLoops(lua, NumberAt(lua, 2, 0));
  return CallOriginal(lua);
}

int GiveMany(lua_State* lua) {
  const int results = CallOriginal(lua);
  if (results > kMaxResults) luaL_error(lua, "a call may give %d values, not %d", kMaxResults, results);
  ChargeLoops(lua, results);
  return results;
}

int Format(lua_State* lua) {
  const std::string_view format = TextAt(lua, 1);
  for (std::size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
    at = format.find_first_not_of("-+ #0123456789.", at + 1);
    if (at == std::string_view::npos) break;
    if (format[at] == 'p') Raise(lua, "there are no addresses for '%p' to show");
    Sandbox::Of(lua).Charge(8);
  }
  for (int index = 2; index <= lua_gettop(lua); ++index) {
    if (!lua_istable(lua, index) && !lua_isfunction(lua, index)) continue;
    PushAsText(lua, index);
    lua_replace(lua, index);
  }
  return CallOriginal(lua);
}

int InsertOrRemove(lua_State* lua, int arguments_at_end) {
  const double length = LengthOfList(lua);
  if (lua_gettop(lua) > arguments_at_end) ChargeLoops(lua, 4 * (length - NumberAt(lua, 2, length)));
  return CallOriginal(lua);
}

int Concatenate(lua_State* lua) {
  ChargeLoops(lua, kLoopsPerStep * (NumberAt(lua, 4, LengthOfList(lua)) - NumberAt(lua, 3, 1)));
  return CallOriginal(lua);
}

int Move(lua_State* lua) {
  ChargeLoops(lua, 4 * (NumberAt(lua, 3, 0) - NumberAt(lua, 2, 0)));
  return CallOriginal(lua);
}

// Lua's own picks its pivots by the clock. A merge sort is stable, and safe with any comparison.
int Sort(lua_State* lua) {
  const double length = LengthOfList(lua);
  const bool has_order = !lua_isnoneornil(lua, 2);
  if (has_order) luaL_checktype(lua, 2, LUA_TFUNCTION);
  ChargeLoops(lua, kLoopsPerStep * length * static_cast<double>(std::bit_width(lua_rawlen(lua, 1))));
  const auto count = static_cast<int>(length);
  lua_settop(lua, 2);
  lua_createtable(lua, count, 0);
  for (int index = 1; index <= count; ++index) {
    lua_geti(lua, 1, index);
    lua_rawseti(lua, 3, index);
  }
  const auto less = [&](int first, int second) {
    lua_settop(lua, 3);
    lua_pushvalue(lua, 2);
    lua_rawgeti(lua, 3, first);
    lua_rawgeti(lua, 3, second);
    if (!has_order) return lua_compare(lua, -2, -1, LUA_OPLT) != 0;
    lua_call(lua, 2, 1);
    return lua_toboolean(lua, -1) != 0;
  };
  std::vector<int> order(count);
  std::vector<int> merged(count);
  std::iota(order.begin(), order.end(), 1);
  for (int width = 1; width < count; width *= 2, order.swap(merged)) {
    const auto at = [&](int index) { return order.begin() + std::min(index, count); };
    for (int start = 0; start < count; start += 2 * width)
      std::merge(at(start), at(start + width), at(start + width), at(start + 2 * width),
                 merged.begin() + start, less);
  }
  for (int index = 0; index < count; ++index) {
    lua_rawgeti(lua, 3, order[index]);
    lua_seti(lua, 1, index + 1);
  }
  return 0;
}

int Next(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const std::optional<Key> last = lua_isnoneornil(lua, 2) ? std::nullopt : std::optional(Key::At(lua, 2));
  std::optional<Key> least;
  for (const Key& key : KeysOf(lua, 1)) {
    if ((!last || *last < key) && (!least || key < *least)) least = key;
  }
  if (!least) {
    lua_pushnil(lua);
    return 1;
  }
  least->Push(lua);
  lua_pushvalue(lua, -1);
  lua_rawget(lua, 1);
  return 2;
}

// Its upvalues are the table, its keys, and how many of those are done. A key that has lost its value is
// skipped.
int NextPair(lua_State* lua) {
  lua_Integer done = lua_tointeger(lua, lua_upvalueindex(3));
  int results = 0;
  while (results == 0 && lua_rawgeti(lua, lua_upvalueindex(2), ++done) != LUA_TNIL) {
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNIL) {
      lua_pop(lua, 2);
    } else {
      results = 2;
    }
  }
  lua_pushinteger(lua, done);
  lua_replace(lua, lua_upvalueindex(3));
  return results;
}

int Pairs(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) return CallOriginal(lua);
  const std::vector<Key> keys = SortedKeysOf(lua, 1);
  lua_settop(lua, 1);
  lua_createtable(lua, static_cast<int>(keys.size()), 0);
  lua_Integer count = 0;
  for (const Key& key : keys) {
    key.Push(lua);
    lua_rawseti(lua, 2, ++count);
  }
  lua_pushinteger(lua, 0);
  lua_pushcclosure(lua, NextPair, 3);
  return 1;
}

int ProtectedCall(lua_State* lua) {
  const int results = CallOriginal(lua);
  // Catching an exception is slow, and a limit must not be caught at all.
  constexpr std::uint64_t kCatchSteps = 200;
  Sandbox::Of(lua).Charge(lua_toboolean(lua, -results) != 0 ? 0 : kCatchSteps);
  return results;
}

int SetMetatable(lua_State* lua) {
  // Each `^` has been rewritten as two, so it would get the wrong exponent.
  if (lua_istable(lua, 2) && lua_pushliteral(lua, "__pow") != nullptr && lua_rawget(lua, 2) != LUA_TNIL)
    Raise(lua, "a script cannot define __pow");
  lua_settop(lua, 2);
  Sandbox::Of(lua).NoteMetatable(lua_topointer(lua, 2));
  return CallOriginal(lua);
}

int ToText(lua_State* lua) {
  luaL_checkany(lua, 1);
  PushAsText(lua, 1);
  return 1;
}

// Replaces functions of the library. Each new one can reach the old through CallOriginal. Null removes one.
void Open(lua_State* lua, const char* name, lua_CFunction open,
          std::initializer_list<luaL_Reg> replacements) {
  luaL_requiref(lua, name, open, 1);
  for (const auto& [function, replacement] : replacements) {
    if (replacement == nullptr) {
      lua_pushnil(lua);
    } else {
      lua_getfield(lua, -1, function);
      lua_pushcclosure(lua, replacement, 1);
    }
    lua_setfield(lua, -2, function);
  }
  lua_pop(lua, 1);
}

}  // namespace

void OpenLibrary(lua_State* lua) {
  Open(lua, LUA_GNAME, luaopen_base,
       {{"collectgarbage", nullptr},
        {"dofile", nullptr},
        {"load", nullptr},
        {"loadfile", nullptr},
        {"print", nullptr},
        {"warn", nullptr},
        {"xpcall", nullptr},
        {"next", Next},
        {"pairs", Pairs},
        {"pcall", ProtectedCall},
        {"setmetatable", SetMetatable},
        {"tostring", ToText}});
  Open(lua, LUA_STRLIBNAME, luaopen_string,
       {{"dump", nullptr},
        {"pack", nullptr},
        {"packsize", nullptr},
        {"unpack", nullptr},
        {"byte", GiveMany},
        {"find", Find},
        {"format", Format},
        {"gmatch", MatchAll},
        {"gsub", Substitute},
        {"match", Match},
        {"rep", Repeat}});
  Open(lua, LUA_TABLIBNAME, luaopen_table,
       {{"concat", Concatenate},
        {"insert", [](lua_State* state) { return InsertOrRemove(state, 2); }},
        {"move", Move},
        {"remove", [](lua_State* state) { return InsertOrRemove(state, 1); }},
        {"sort", Sort},
        {"unpack", GiveMany}});
  Open(lua, LUA_UTF8LIBNAME, luaopen_utf8, {{"codepoint", GiveMany}});
  Open(lua, LUA_MATHLIBNAME, OpenMath, {});
}

void PushAsText(lua_State* lua, int index) {
  index = lua_absindex(lua, index);
  const bool has_address = lua_istable(lua, index) || lua_isfunction(lua, index);
  if (has_address && luaL_getmetafield(lua, index, "__tostring") == LUA_TNIL) {
    lua_pushstring(lua, luaL_typename(lua, index));
  } else if (lua_type(lua, index) == LUA_TNUMBER && std::isnan(lua_tonumber(lua, index))) {
    lua_pushliteral(lua, "nan");  // Its sign depends on the processor.
  } else {
    if (has_address) lua_pop(lua, 1);
    luaL_tolstring(lua, index, nullptr);
  }
}

}  // namespace carom::script
