#include "server/core/script/sandbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "server/core/validation/limits.h"

namespace carom::script {
namespace {

constexpr std::size_t kFirstArenaBytes = std::size_t{64} << 10;
// Instructions between two calls of the hook. A prime, so that no loop stays in step with it.
constexpr int kHookPeriod = 251;
// One instruction can compare a whole string, or follow a chain of metatables, or copy all of a call's
// arguments. The first two make every instruction count for more, and the last is limited.
constexpr std::size_t kStringBytesPerStep = 1024;
constexpr std::size_t kMetatablesPerStep = 32;
constexpr int kMaxArguments = 2000;
constexpr int kMaxCallDepth = 1000;
constexpr std::size_t kWalkedBytesPerStep = 4096;
// What Lua stores with the bytes of a string, at most.
constexpr std::size_t kStringHeaderBytes = 32;

// Lua's own messages begin with "script:12: ". Returns that line, and takes it off.
int TakeLine(std::string_view& message) {
  constexpr std::string_view kPrefix = "script:";
  if (!message.starts_with(kPrefix)) return 0;
  int line = 0;
  const char* end =
      std::from_chars(message.data() + kPrefix.size(), message.data() + message.size(), line).ptr;
  const std::string_view rest = message.substr(end - message.data());
  if (!rest.starts_with(": ")) return 0;
  message = rest.substr(2);
  return line;
}

}  // namespace

std::string ScriptError::Describe() const {
  return line > 0 ? fmt::format("line {}: {}", line, what()) : what();
}

Sandbox::Sandbox() : arena_(kFirstArenaBytes) {
  lua_ = lua_newstate(Allocate, this);
  if (lua_ == nullptr) throw std::bad_alloc();
  *static_cast<Sandbox**>(lua_getextraspace(lua_)) = this;
  lua_gc(lua_, LUA_GCSTOP);
  lua_sethook(lua_, Hook, LUA_MASKCOUNT, kHookPeriod);
}

void Sandbox::Protect(const std::function<void(lua_State*)>& body) {
  lua_settop(lua_, 0);
  lua_pushcfunction(lua_, [](lua_State* lua) {
    if (Of(lua).error_line_ == 0) Of(lua).error_line_ = CurrentLine(lua);
    return 1;
  });
  lua_pushcfunction(lua_, [](lua_State* lua) {
    const auto& run = *static_cast<const std::function<void(lua_State*)>*>(lua_touserdata(lua, 1));
    lua_settop(lua, 0);
    run(lua);
    return 0;
  });
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): Lua has no pointer to const.
  lua_pushlightuserdata(lua_, const_cast<std::function<void(lua_State*)>*>(&body));
  const int status = lua_pcall(lua_, 1, 0, 1);
  if (!exceeded_.empty()) throw ScriptError(exceeded_, error_line_);
  if (status == LUA_OK) return;
  if (lua_type(lua_, -1) != LUA_TSTRING)
    throw ScriptError(fmt::format("an error was raised with a {}, not a text", luaL_typename(lua_, -1)),
                      error_line_);
  std::string_view message = TextAt(lua_, -1);
  const int line = TakeLine(message);
  throw ScriptError(Printable(message, kMaxPrintedBytes), line > 0 ? line : error_line_);
}

void Sandbox::Trace(std::function<void(lua_State*, int)> tracer) {
  tracer_ = std::move(tracer);
  lua_sethook(lua_, Hook, LUA_MASKCOUNT | LUA_MASKLINE, kHookPeriod);
}

void Sandbox::Charge(std::uint64_t steps) {
  steps_ += std::min(steps, kMaxScriptSteps + 1);
  if (steps_ > kMaxScriptSteps)
    Exceed(fmt::format("a run has used up its limit of {} steps of work: is there an endless loop?",
                       kMaxScriptSteps));
  if (!exceeded_.empty()) Raise(lua_, exceeded_);
}

void Sandbox::ChargeWalk(std::uint64_t entries) { Charge(entries + largest_block_ / kWalkedBytesPerStep); }

void* Sandbox::Allocate(void* sandbox, void* block, std::size_t old_size, std::size_t size) {
  if (size == 0) return nullptr;
  if (block != nullptr && size <= old_size) return block;
  Sandbox& self = *static_cast<Sandbox*>(sandbox);
  // For a new object, Lua gives its type in place of the old size.
  const bool is_string = block == nullptr && old_size == LUA_TSTRING;
  if (is_string && size > kMaxScriptStringBytes + kStringHeaderBytes) {
    self.Exceed(fmt::format("a string has its limit of {} KiB", kMaxScriptStringBytes >> 10));
    return nullptr;
  }
  if (size > kMaxScriptMemory - self.allocated_) {
    self.Exceed(fmt::format("a run has its limit of {} MiB of memory", kMaxScriptMemory >> 20));
    return nullptr;
  }
  self.allocated_ += size;
  self.largest_block_ = std::max(self.largest_block_, size);
  if (is_string) self.longest_string_ = std::max(self.longest_string_, size);
  void* larger = self.arena_.allocate(size, alignof(std::max_align_t));
  if (block != nullptr) std::memcpy(larger, block, old_size);
  return larger;
}

void Sandbox::Hook(lua_State* lua, lua_Debug* frame) {
  Sandbox& self = Of(lua);
  if (frame->event == LUA_HOOKLINE) {
    if (self.exceeded_.empty()) self.tracer_(lua, frame->currentline);
    return;
  }
  lua_Debug caller;
  if (lua_getstack(lua, kMaxCallDepth, &caller) != 0)
    self.Exceed(fmt::format("calls have their limit of {} within each other", kMaxCallDepth));
  if (lua_getlocal(lua, frame, -kMaxArguments) != nullptr)
    self.Exceed(fmt::format("a call has its limit of {} arguments", kMaxArguments));
  self.Charge(kHookPeriod * (1 + self.longest_string_ / kStringBytesPerStep +
                             self.metatables_.size() / kMetatablesPerStep));
}

void Sandbox::Exceed(const std::string& limit) {
  if (exceeded_.empty()) exceeded_ = limit;
}

int CurrentLine(lua_State* lua) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "l", &frame);
    if (frame.currentline > 0) return frame.currentline;
  }
  return 0;
}

void Raise(lua_State* lua, std::string_view problem) {
  PushText(lua, problem);
  lua_error(lua);
  std::abort();  // lua_error never returns, but is not declared so.
}

std::string_view TextAt(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* text = luaL_checklstring(lua, index, &size);
  return {text, size};
}

void PushText(lua_State* lua, std::string_view text) { lua_pushlstring(lua, text.data(), text.size()); }

std::string Printable(std::string_view text, std::size_t most_bytes) {
  text = text.substr(0, most_bytes);
  std::u32string points = boost::locale::conv::utf_to_utf<char32_t>(text.data(), text.data() + text.size());
  std::ranges::replace_if(
      points, [](char32_t point) { return point < 0x20 || (point >= 0x7F && point < 0xA0); }, U' ');
  return boost::locale::conv::utf_to_utf<char>(points);
}

bool IsUtf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size()) == text;
}

}  // namespace carom::script
