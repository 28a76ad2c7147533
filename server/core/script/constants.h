// Notices a change to anything but `state` that a script's top level has left: such a change would not last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_set>

#include "server/core/script/lua_api.h"

namespace carom::script {

// For one sandbox.
class Constants {
 public:
  // Lists every table and function that the globals lead to, but for the table `state` itself.
  void Record(lua_State* lua);
  // Whether any of those tables is within `state` too. The next run would have two tables in its place.
  [[nodiscard]] bool ShareWithState(lua_State* lua) const;
  // It runs nothing of the script's, and takes none of its memory.
  [[nodiscard]] bool HaveChanged(lua_State* lua) const;
  // How many values HaveChanged looks at. Zero before Record.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  int list_ = LUA_NOREF;  // In the registry.
  std::unordered_set<const void*> listed_;
  std::uint64_t digest_ = 0;
  std::size_t size_ = 0;
};

}  // namespace carom::script
