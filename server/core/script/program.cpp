#include "server/core/script/program.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <utility>
#include <vector>

#include "server/core/script/bindings.h"
#include "server/core/script/constants.h"
#include "server/core/script/keys.h"
#include "server/core/script/library.h"
#include "server/core/script/math_library.h"
#include "server/core/script/messages.h"
#include "server/core/script/sandbox.h"
#include "server/core/script/stored_tables.h"
#include "server/core/validation/limits.h"

namespace carom::script {
namespace {

constexpr const char* kChangedConstant =
    "a global, a top-level local or a table in one was changed, which would not last: keep it in `state`, or "
    "make it a local of the function";
constexpr const char* kSharedState =
    "a global or a top-level local holds a table that is in `state`, and would not follow it: reach that "
    "through `state`, or put it there in on_start";
// The search for the line that changed a constant gives up after looking at so many values.
constexpr std::size_t kMaxTracedValues = 20'000'000;

std::string Compile(std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  // As Lua itself does, this skips a first line such as "#!/usr/bin/lua".
  const std::string text = RewritePowers((source.starts_with('#') ? "--" : "") + std::string(source));
  std::string bytecode;
  Sandbox().Protect([&](lua_State* lua) {
    if (luaL_loadbufferx(lua, text.data(), text.size(), kChunkName, "t") != LUA_OK) {
      const std::string_view problem = TextAt(lua, -1);
      // That is how Lua shows the first byte of a character beyond ASCII.
      const bool is_pasted = problem.find("near '<\\") != std::string_view::npos;
      Raise(lua,
            fmt::format("{}{}", problem, is_pasted ? ": is that a curly quote or a no-break space?" : ""));
    }
    const lua_Writer append = [](lua_State*, const void* bytes, std::size_t size, void* out) {
      static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), size);
      return 0;
    };
    lua_dump(lua, append, &bytecode, 0);
  });
  return bytecode;
}

// Pushes the function of that name, if the script has one.
bool PushHandler(lua_State* lua, const char* name) {
  // Past any metatable with which the script catches its own misspelt names.
  lua_pushglobaltable(lua);
  lua_pushstring(lua, name);
  const int type = lua_rawget(lua, -2);
  lua_remove(lua, -2);
  if (type == LUA_TFUNCTION) return true;
  if (type != LUA_TNIL)
    Raise(lua, fmt::format("{} is a {}, but must be a function", name, luaL_typename(lua, -1)));
  lua_pop(lua, 1);
  return false;
}

// Such a function would never be called, and nothing would say why.
void RefuseMisnamedHandlers(lua_State* lua, std::string_view source) {
  lua_pushglobaltable(lua);
  const std::vector<Key> globals = SortedKeysOf(lua, -1);
  for (const std::string handler : {"on_start", "on_event", "on_timer", "on_act", "on_tick"}) {
    for (const Key& key : globals) {
      const auto* name = std::get_if<std::string_view>(&key.value);
      if (name == nullptr) continue;
      const std::string plain = boost::to_lower_copy(boost::erase_all_copy(std::string(*name), "_"));
      const std::string wanted = boost::erase_all_copy(handler, "_");
      if (plain != wanted && plain != wanted + 's') continue;
      if (handler == "on_tick")
        Raise(lua, fmt::format("{} is never called: set a timer with carom.after", *name));
      if (*name != handler) Raise(lua, fmt::format("{} is never called: name it {}", *name, handler));
    }
    const bool is_local =
        ('\n' + std::string(source)).find("\nlocal function " + handler + '(') != std::string::npos;
    if (is_local && handler != "on_tick" && !PushHandler(lua, handler.c_str()))
      Raise(lua, handler + " is never called: it must not be local");
  }
}

void PushEvent(lua_State* lua, const stored::ScriptEvent& event) {
  PushMessage(lua, event.event());
  for (const auto& [key, name] : {std::pair{"group", &event.group()},
                                  {"other_group", &event.other_group()},
                                  {"collider_name", &event.collider_name()}}) {
    if (name->empty()) continue;
    PushText(lua, *name);
    lua_setfield(lua, -2, key);
  }
}

void PushState(lua_State* lua) {
  if (lua_getglobal(lua, "state") != LUA_TTABLE) Raise(lua, "`state` must stay a table");
}

}  // namespace

// One run in a new sandbox.
class Program::Attempt {
 public:
  Attempt(const SessionView& session, Effects& effects) : bindings{session, effects} {}

  // Throws a ScriptError.
  void Make(const std::string& bytecode, const std::function<void(lua_State*, Attempt&)>& calls) {
    stored::ScriptState& state = bindings.effects.state;
    state = bindings.session.catalog.script.state();
    state.clear_failure();
    if (!state.started()) state.set_random_state(FirstRandomState(bindings.session.world.seed()));
    sandbox.Protect([&](lua_State* lua) {
      OpenLibrary(lua);
      bindings.Open(lua);
      lua_newtable(lua);
      lua_setglobal(lua, "state");
      if (luaL_loadbufferx(lua, bytecode.data(), bytecode.size(), kChunkName, "b") != LUA_OK) lua_error(lua);
      lua_call(lua, 0, 0);
      printed_at_top = std::exchange(bindings.effects.printed, {});
      constants.Record(lua);
      if (constants.ShareWithState(lua)) Raise(lua, kSharedState);
      PushState(lua);
      if (state.started()) LoadTables(lua, state.tables());
      lua_pop(lua, 1);
      calls(lua, *this);
      if (constants.HaveChanged(lua)) Raise(lua, kChangedConstant);
    });
  }

  Sandbox sandbox;
  Bindings bindings;
  Constants constants;
  std::vector<std::string> printed_at_top;
};

Program::Program(std::string_view source, const SessionView& session, const Checker& checker) {
  try {
    bytecode_ = Compile(source);
  } catch (const ScriptError& error) {
    checker.Refuse("", error.Describe());
  }
  const Outcome outcome = Call(session, [&](lua_State* lua, Attempt& attempt) {
    RefuseMisnamedHandlers(lua, source);
    takes_events_ = PushHandler(lua, "on_event");
    vets_acts_ = PushHandler(lua, "on_act");
    printed_at_top_ = attempt.printed_at_top;
  });
  if (!outcome.failure.empty()) checker.Refuse("", outcome.failure);
}

Outcome Program::Run(const SessionView& session) const {
  return Call(session, [&](lua_State* lua, Attempt& attempt) {
    stored::ScriptState& state = attempt.bindings.effects.state;
    attempt.bindings.phase = state.started() ? Phase::kRunning : Phase::kStarting;
    if (!state.started() && PushHandler(lua, "on_start")) lua_call(lua, 0, 0);
    state.set_started(true);
    for (const stored::ScriptEvent& event : session.catalog.script.inbox) {
      if (!PushHandler(lua, "on_event")) break;
      PushEvent(lua, event);
      lua_call(lua, 1, 0);
    }
    // A timer that is set now is for a later tick, so this ends.
    while (!state.timers().empty() && state.timers(0).at_tick() <= session.world.tick()) {
      const stored::ScriptTimer timer = state.timers(0);
      const std::string& name = timer.name();
      state.mutable_timers()->DeleteSubrange(0, 1);
      if (timer.has_command()) {
        *attempt.bindings.effects.commands.Add() = timer.command();
        attempt.bindings.effects.lines.push_back(timer.line());
        continue;
      }
      if (!PushHandler(lua, "on_timer"))
        Raise(lua, "the timer " + Quote(name) + " is due, and there is no on_timer");
      PushText(lua, name);
      lua_call(lua, 1, 0);
    }
    PushState(lua);
    StoreTables(lua, *state.mutable_tables());
  });
}

Outcome Program::Vet(const SessionView& session, const v1::Act& act,
                     std::optional<std::string>& refusal) const {
  return Call(session, [&](lua_State* lua, Attempt& attempt) {
    stored::ScriptState& state = attempt.bindings.effects.state;
    const std::string before = state.SerializeAsString();
    attempt.bindings.phase = Phase::kVetting;
    if (!state.started() || !PushHandler(lua, "on_act")) return;
    PushText(lua, act.seat());
    PushMessage(lua, act.intent());
    lua_call(lua, 2, 1);
    if (lua_type(lua, -1) == LUA_TSTRING) {
      refusal = TextAt(lua, -1).empty() ? "the game does not allow that"
                                        : Printable(TextAt(lua, -1), kMaxLineBytes);
    } else if (lua_toboolean(lua, -1) != 0) {
      Raise(lua, fmt::format("on_act returned a {}: return a text to refuse the act, or nothing",
                             luaL_typename(lua, -1)));
    }
    PushState(lua);
    StoreTables(lua, *state.mutable_tables());
    if (state.SerializeAsString() != before)
      Raise(lua, "on_act changed `state`, but may only read: make changes in on_event");
  });
}

// Lua knows no line for a lack of memory, nor for a changed constant. Runs
// repeat, so a second attempt can watch each line.
Outcome Program::Call(const SessionView& session,
                      const std::function<void(lua_State*, Attempt&)>& calls) const {
  Outcome outcome;
  Attempt attempt(session, outcome.effects);
  try {
    attempt.Make(bytecode_, calls);
    return outcome;
  } catch (const ScriptError& error) {
    outcome.failure = error.Describe();

    if (error.line > 0 || (outcome.failure != kChangedConstant && !attempt.sandbox.has_passed_limit()))
      return outcome;
  }
  Effects ignored;
  Attempt traced(session, ignored);
  const bool seeks_change = outcome.failure == kChangedConstant;
  int last_line = 0;
  std::size_t looked_at = 0;
  traced.sandbox.Trace([&](lua_State* lua, int line) {
    looked_at += seeks_change ? traced.constants.size() : 0;
    if (looked_at > kMaxTracedValues) last_line = 0;
    if (looked_at > kMaxTracedValues || (looked_at > 0 && traced.constants.HaveChanged(lua)))
      Raise(lua, "found");
    last_line = line;
  });
  try {
    traced.Make(bytecode_, calls);
  } catch (const ScriptError&) {
    outcome.failure = ScriptError(outcome.failure, last_line).Describe();
  }
  return outcome;
}

}  // namespace carom::script
