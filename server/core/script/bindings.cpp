#include "server/core/script/bindings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "server/core/physics/model/random.h"
#include "server/core/queries/describe.h"
#include "server/core/script/keys.h"
#include "server/core/script/library.h"
#include "server/core/script/messages.h"
#include "server/core/script/sandbox.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"

namespace carom::script {
namespace {

// What work outside Lua counts for.
constexpr std::uint64_t kStepsPerObject = 32;
constexpr std::uint64_t kStepsPerShapeTest = 2;
constexpr std::uint64_t kSlotsPerStep = 2;

Bindings& AnyPhase(lua_State* lua) {
  return *static_cast<Bindings*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

Bindings& ToRead(lua_State* lua) {
  Bindings& bindings = AnyPhase(lua);
  if (bindings.phase == Phase::kLoading)
    Raise(lua, "the top level may not call carom or math.random: do that in on_start");
  Sandbox::Of(lua).Charge(kStepsPerObject);
  return bindings;
}

Bindings& ToChange(lua_State* lua) {
  Bindings& bindings = ToRead(lua);
  if (bindings.phase == Phase::kVetting) Raise(lua, "on_act may only read: make changes in on_event");
  return bindings;
}

void SetInteger(lua_State* lua, const char* key, std::uint64_t value) {
  lua_pushinteger(lua, static_cast<lua_Integer>(value));
  lua_setfield(lua, -2, key);
}

void SetText(lua_State* lua, const char* key, std::string_view text) {
  PushText(lua, text);
  lua_setfield(lua, -2, key);
}

void SetFlag(lua_State* lua, const char* key, bool value) {
  lua_pushboolean(lua, static_cast<int>(value));
  lua_setfield(lua, -2, key);
}

// Calls `push` for each item.
int PushList(lua_State* lua, const auto& items, const auto& push) {
  lua_newtable(lua);
  lua_Integer count = 0;
  for (const auto& item : items) {
    Sandbox::Of(lua).Charge(kStepsPerObject);
    push(item);
    lua_rawseti(lua, -2, ++count);
  }
  return 1;
}

int PushNothing(lua_State* lua) {
  lua_pushnil(lua);
  return 1;
}

Checker CheckerFor(const v1::Command& command) {
  const auto* kind = v1::Command::descriptor()->FindFieldByNumber(command.kind_case());
  return Checker(kind == nullptr ? "the command" : std::string(kind->name()));
}

int Apply(lua_State* lua) {
  Bindings& bindings = ToChange(lua);
  Commands& commands = bindings.effects.commands;
  if (std::cmp_greater_equal(commands.size(), kMaxScriptCommands))
    Raise(lua, fmt::format("a run has its limit of {} commands", kMaxScriptCommands));
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_settop(lua, 1);
  v1::Command command;
  ReadMessage(lua, command, Checker());
  // A list of ids that a script has gathered may well be empty.
  if (command.has_remove() && command.remove().ByteSizeLong() == 0 &&
      lua_getfield(lua, 1, "remove") == LUA_TTABLE && lua_getfield(lua, -1, "ids") == LUA_TTABLE)
    return 0;
  const Checker checker = CheckerFor(command);
  ValidateCommand(command, checker);
  // Each of these has the script run again at once.
  if (command.has_set_players()) checker.Refuse("", "is not for scripts");
  if (bindings.phase == Phase::kStarting && (command.has_reset() || command.has_set_script()))
    checker.Refuse("", "may not come in the same tick as on_start");

  std::uint64_t spawned = command.act().intent().has_spawn() ? 1 : command.spawn_batch().positions_size() / 3;
  if (command.has_spawn()) spawned = command.spawn().has_count() ? command.spawn().count() : 1;
  if (command.has_reset()) bindings.next_particle.reset();
  *commands.Add() = std::move(command);
  bindings.effects.lines.push_back(CurrentLine(lua));
  if (spawned == 0 || !bindings.next_particle) return 0;
  lua_pushinteger(lua, static_cast<lua_Integer>(*bindings.next_particle));
  *bindings.next_particle += spawned;
  return 1;
}

int After(lua_State* lua) {
  Bindings& bindings = ToChange(lua);
  const double seconds = luaL_checknumber(lua, 1);
  const std::string_view name = TextAt(lua, 2);
  Checker().Number("seconds", seconds, 0, physics::kMaxLifetime);
  Checker().Name("name", name);
  auto& timers = *bindings.effects.state.mutable_timers();
  if (std::cmp_greater_equal(timers.size(), kMaxScriptTimers))
    Raise(lua, fmt::format("a script has its limit of {} timers", kMaxScriptTimers));
  stored::ScriptTimer timer;
  if (!lua_isnoneornil(lua, 3)) {
    luaL_checktype(lua, 3, LUA_TTABLE);
    lua_settop(lua, 3);
    ReadMessage(lua, *timer.mutable_command(), Checker());
    ValidateTimedCommand(timer.command(), CheckerFor(timer.command()));
    timer.set_line(CurrentLine(lua));
  }
  const physics::World& world = bindings.session.world;
  timer.set_at_tick(world.tick() + std::max<physics::Tick>(TicksIn(seconds, world.tick_rate()), 1));
  timer.set_name(std::string(name));
  *timers.Add() = std::move(timer);
  for (int i = timers.size() - 1; i > 0 && timers[i - 1].at_tick() > timers[i].at_tick(); --i)
    timers.SwapElements(i - 1, i);
  return 0;
}

int Cancel(lua_State* lua) {
  auto& timers = *ToChange(lua).effects.state.mutable_timers();
  const std::string_view name = TextAt(lua, 1);
  const auto is_named = [&](const stored::ScriptTimer& timer) { return timer.name() == name; };
  timers.erase(std::remove_if(timers.begin(), timers.end(), is_named), timers.end());
  return 0;
}

int PresentTick(lua_State* lua) {
  lua_pushinteger(lua, static_cast<lua_Integer>(ToRead(lua).session.world.tick()));
  return 1;
}

int PresentTime(lua_State* lua) {
  const physics::World& world = ToRead(lua).session.world;
  lua_pushnumber(lua, static_cast<double>(world.tick()) / world.tick_rate());
  return 1;
}

void PushBall(lua_State* lua, const SessionView& session, physics::Slot slot) {
  const physics::Body body = session.world.BodyOf(slot);
  const physics::State state = session.world.StateOf(slot);
  v1::Particle ball;
  ball.set_id(static_cast<std::uint64_t>(session.world.IdOf(slot)));
  SetVector(*ball.mutable_position(), state.position);
  SetVector(*ball.mutable_velocity(), state.velocity);
  SetVector(*ball.mutable_spin(), state.spin);
  ball.set_radius(body.radius);
  ball.set_mass(body.mass);
  ball.set_group(session.group_names[body.group]);
  if (body.color != physics::kNoColor) ball.set_color(fmt::format("#{:06x}", body.color));
  ball.set_motion(ToMessage(session.world.PathOf(slot).motion));
  PushMessage(lua, ball);
}

int Ball(lua_State* lua) {
  const SessionView& session = ToRead(lua).session;
  const lua_Integer id = luaL_checkinteger(lua, 1);
  const auto slot =
      id > 0 ? session.world.Find(physics::ParticleId{static_cast<std::uint64_t>(id)}) : std::nullopt;
  if (!slot) return PushNothing(lua);
  PushBall(lua, session, *slot);
  return 1;
}

int Balls(lua_State* lua) {
  const SessionView& session = ToRead(lua).session;
  const physics::World& world = session.world;
  std::vector<std::string> names;
  if (!lua_isnoneornil(lua, 1)) names.emplace_back(TextAt(lua, 1));
  const auto groups = session.catalog.GroupsNamed(names);
  Sandbox::Of(lua).Charge(world.slot_count() / kSlotsPerStep);
  std::vector<std::pair<physics::ParticleId, physics::Slot>> found;
  for (physics::Slot slot = 0; slot < world.slot_count(); ++slot) {
    if (world.IsOccupied(slot) && groups[world.BodyOf(slot).group])
      found.emplace_back(world.IdOf(slot), slot);
  }
  std::ranges::sort(found);
  return PushList(lua, found, [&](const auto& ball) { PushBall(lua, session, ball.second); });
}

int AtRest(lua_State* lua) {
  lua_pushboolean(lua, static_cast<int>(!ToRead(lua).session.catalog.round.in_motion));
  return 1;
}

void PushCollider(lua_State* lua, const SessionView& session, std::uint32_t id) {
  PushMessage(lua, DescribeCollider(id, session.world, session.catalog));
  if (!session.catalog.colliders.at(id).sensor()) return;
  const physics::SensorCount count = session.world.CountOf(physics::ColliderId{id});
  SetInteger(lua, "entered", count.entered);
  SetInteger(lua, "inside", count.inside);
}

int OneCollider(lua_State* lua) {
  const SessionView& session = ToRead(lua).session;
  lua_Integer id = 0;
  if (lua_type(lua, 1) == LUA_TNUMBER) {
    id = luaL_checkinteger(lua, 1);
  } else if (const auto named = session.catalog.collider_names.find(std::string(TextAt(lua, 1)));
             named != session.catalog.collider_names.end()) {
    id = named->second;
  }
  if (!std::in_range<std::uint32_t>(id) || !session.catalog.colliders.contains(id)) return PushNothing(lua);
  PushCollider(lua, session, id);
  return 1;
}

int AllColliders(lua_State* lua) {
  const SessionView& session = ToRead(lua).session;
  return PushList(lua, session.catalog.colliders,
                  [&](const auto& entry) { PushCollider(lua, session, entry.first); });
}

int SceneCollider(lua_State* lua) {
  const Batch& scene = *ToRead(lua).session.scene.batch;
  const std::string_view name = TextAt(lua, 1);
  Sandbox::Of(lua).Charge(scene.scene_layout->colliders);
  for (int i = 1; i <= scene.scene_layout->colliders; ++i) {
    if (name.empty() || scene.commands[i].add_collider().name() != name) continue;
    PushMessage(lua, scene.commands[i].add_collider());
    return 1;
  }
  Raise(lua, "the scene has no collider named " + Quote(name));
}

int CounterValue(lua_State* lua) {
  const SessionView& session = ToRead(lua).session;
  const std::optional<int> counter = session.scene.game->FindCounter(std::string(TextAt(lua, 1)));
  if (!counter) Raise(lua, "there is no counter named " + Quote(TextAt(lua, 1)));
  lua_pushinteger(lua, session.catalog.round.counters[*counter]);
  return 1;
}

int RoundStanding(lua_State* lua) {
  const Round& round = ToRead(lua).session.catalog.round;
  lua_newtable(lua);
  SetFlag(lua, "over", round.over);
  if (!round.winner.empty()) SetText(lua, "winner", round.winner);
  return 1;
}

int Seats(lua_State* lua) {
  const SessionView& session = ToRead(lua).session;
  std::size_t index = 0;
  return PushList(lua, session.scene.game->seats(), [&](const v1::Seat& seat) {
    lua_newtable(lua);
    SetText(lua, "name", seat.name());
    PushMessage(lua, session.catalog.round.display->seats[index++].rights());
    lua_setfield(lua, -2, "rights");
    for (const v1::SetPlayers::Player& player : session.catalog.script.players().players()) {
      if (player.seat() != seat.name()) continue;
      SetText(lua, "player", player.name());
      SetFlag(lua, "away", player.away());
    }
  });
}

int AskQuery(lua_State* lua) {
  Bindings& bindings = ToRead(lua);
  const SessionView& session = bindings.session;
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_settop(lua, 1);
  v1::Query query;
  ReadMessage(lua, query, Checker());
  CheckQuery(query, Checker("query"));
  if (!bindings.queries) {
    Sandbox::Of(lua).Charge(kStepsPerObject * session.catalog.colliders.size() + session.world.slot_count());
    bindings.queries.emplace(session.world, session.catalog);
  }
  const std::uint64_t before = bindings.queries->work();
  const v1::Answer answer = bindings.queries->Answer(query, Checker("query"));
  Sandbox::Of(lua).Charge(kStepsPerShapeTest * (bindings.queries->work() - before));
  const auto* kind = v1::Answer::descriptor()->FindFieldByNumber(answer.kind_case());
  PushMessage(lua, v1::Answer::GetReflection()->GetMessage(answer, kind));
  return 1;
}

// Appends the value on top of the stack, and takes it off. A table shows what it holds, as far as the line
// has room.
void AppendShown(lua_State* lua, std::string& line) {
  const int value = lua_gettop(lua);
  luaL_checkstack(lua, 4, nullptr);
  if (!lua_istable(lua, value) || luaL_getmetafield(lua, value, "__tostring") != LUA_TNIL) {
    PushAsText(lua, value);
    line += TextAt(lua, -1).substr(0, kMaxPrintedBytes);
  } else {
    line += '{';
    lua_Integer shown = 0;
    for (const Key& key : SortedKeysOf(lua, value)) {
      if (line.size() >= kMaxPrintedBytes) break;
      if (++shown > 1) line += ", ";
      if (const auto* whole = std::get_if<lua_Integer>(&key.value); whole == nullptr || *whole != shown) {
        key.Push(lua);
        AppendShown(lua, line);
        line += " = ";
      }
      key.Push(lua);
      lua_rawget(lua, value);
      AppendShown(lua, line);
    }
    line += '}';
  }
  lua_settop(lua, value - 1);
}

int Print(lua_State* lua) {
  Bindings& bindings = AnyPhase(lua);
  std::string line;
  for (int index = 1, count = lua_gettop(lua); index <= count && line.size() < kMaxPrintedBytes; ++index) {
    if (index > 1) line += ' ';
    lua_pushvalue(lua, index);
    AppendShown(lua, line);
  }
  Sandbox::Of(lua).Charge(line.size() / 4);
  if (bindings.effects.printed.size() < kMaxPrintedLines)
    bindings.effects.printed.push_back(Printable(line, kMaxPrintedBytes));
  return 0;
}

int RandomNumber(lua_State* lua) {
  stored::ScriptState& state = ToChange(lua).effects.state;
  physics::Random random(state.random_state());
  const std::uint64_t bits = random.Bits();
  state.set_random_state(random.state());
  if (lua_gettop(lua) == 0) {
    lua_pushnumber(lua, static_cast<double>(bits >> 11) * 0x1p-53);
    return 1;
  }
  if (lua_gettop(lua) == 1 && luaL_checkinteger(lua, 1) == 0) {
    lua_pushinteger(lua, static_cast<lua_Integer>(bits));
    return 1;
  }
  const lua_Integer low = lua_gettop(lua) == 1 ? 1 : luaL_checkinteger(lua, 1);
  const lua_Integer high = luaL_checkinteger(lua, std::min(lua_gettop(lua), 2));
  luaL_argcheck(lua, low <= high, lua_gettop(lua), "interval is empty");
  const __uint128_t choices =
      __uint128_t{static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low)} + 1;
  const std::uint64_t chosen =
      static_cast<std::uint64_t>(low) + static_cast<std::uint64_t>(bits * choices >> 64);
  lua_pushinteger(lua, static_cast<lua_Integer>(chosen));
  return 1;
}

}  // namespace

void Bindings::Open(lua_State* lua) {
  const auto add = [&](std::initializer_list<luaL_Reg> functions) {
    for (const auto& [name, function] : functions) {
      lua_pushlightuserdata(lua, this);
      lua_pushcclosure(lua, function, 1);
      lua_setfield(lua, -2, name);
    }
  };
  lua_pushglobaltable(lua);
  add({{"print", Print}});
  lua_createtable(lua, 0, 16);
  add({{"after", Guarded<After>},
       {"apply", Guarded<Apply>},
       {"at_rest", AtRest},
       {"ball", Ball},
       {"balls", Balls},
       {"cancel", Cancel},
       {"collider", OneCollider},
       {"colliders", AllColliders},
       {"counter", CounterValue},
       {"query", Guarded<AskQuery>},
       {"round", RoundStanding},
       {"scene_collider", SceneCollider},
       {"seats", Seats},
       {"tick", PresentTick},
       {"time", PresentTime}});
  lua_setfield(lua, -2, "carom");
  lua_getfield(lua, -1, LUA_MATHLIBNAME);
  add({{"random", RandomNumber}});
  lua_pop(lua, 2);
}

}  // namespace carom::script
