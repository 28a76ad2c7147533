// A Lua state for one run of a script, whose work and memory are counted.
//
// Each run has a state of its own, made from the script's bytecode and its stored `state`. So nothing that
// Lua cannot save outlives a run, and a restored session has nothing to lack. The state never collects its
// garbage and is never closed: it lives in an arena, and no finalizer runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_set>

#include "server/core/base/status.h"
#include "server/core/script/lua_api.h"

namespace carom::script {

inline constexpr const char* kChunkName = "=script";

struct ScriptError : std::runtime_error {
  ScriptError(const std::string& problem, int at_line) : std::runtime_error(problem), line(at_line) {}

  // With the line, if that is known.
  [[nodiscard]] std::string Describe() const;

  int line = 0;  // Zero if it is not known.
};

class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  [[nodiscard]] static Sandbox& Of(lua_State* lua) {
    return **static_cast<Sandbox**>(lua_getextraspace(lua));
  }

  // Runs `body` with an empty stack. Throws a ScriptError at any error in it.
  void Protect(const std::function<void(lua_State*)>& body);
  // Has `tracer` called as each line of the script begins. It makes a run much slower.
  void Trace(std::function<void(lua_State*, int line)> tracer);
  [[nodiscard]] bool has_passed_limit() const { return !exceeded_.empty(); }

  // The rest is for functions that Lua calls. Charge raises an error once any limit has been passed.
  void Charge(std::uint64_t steps);
  // For a walk over a table: even one that has been emptied takes as long as its memory is large.
  void ChargeWalk(std::uint64_t entries);
  void NoteMetatable(const void* metatable) { metatables_.insert(metatable); }

 private:
  static void* Allocate(void* sandbox, void* block, std::size_t old_size, std::size_t size);
  static void Hook(lua_State* lua, lua_Debug* frame);
  // Keeps the first reason.
  void Exceed(const std::string& limit);

  std::pmr::monotonic_buffer_resource arena_;
  std::size_t allocated_ = 0;
  std::size_t largest_block_ = 0;
  std::size_t longest_string_ = 0;
  std::unordered_set<const void*> metatables_;
  std::uint64_t steps_ = 0;
  std::string exceeded_;  // The limit that has been passed, if any has.
  int error_line_ = 0;
  std::function<void(lua_State*, int)> tracer_;
  lua_State* lua_ = nullptr;
};

// The line of the script that is running, or zero.
[[nodiscard]] int CurrentLine(lua_State* lua);
[[noreturn]] void Raise(lua_State* lua, std::string_view problem);
// The value must be a string or a number.
[[nodiscard]] std::string_view TextAt(lua_State* lua, int index);
void PushText(lua_State* lua, std::string_view text);
// Valid UTF-8 with no control character, and of at most `most_bytes`.
[[nodiscard]] std::string Printable(std::string_view text, std::size_t most_bytes);
[[nodiscard]] bool IsUtf8(std::string_view text);

// Makes a function that may throw a StatusError fit for Lua to call.
template <int (*kFunction)(lua_State*)>
int Guarded(lua_State* lua) {
  try {
    return kFunction(lua);
  } catch (const StatusError& refusal) {
    Raise(lua, refusal.what());
  }
}

}  // namespace carom::script
