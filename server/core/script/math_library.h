// Lua's `math` and `^`, built from the four operations. The C library's differ between machines in their last
// bit.
#pragma once

#include <string>
#include <string_view>

#include "server/core/script/lua_api.h"

namespace carom::script {

// As luaopen_math, but with no random numbers. It also gives `^` what RewritePowers relies on.
int OpenMath(lua_State* lua);

// Lua raises numbers to a power by itself, with the C library. So `a ^ b` becomes `a ^false^ b`, which has
// the same precedence and calls a metamethod. Lines keep their numbers.
[[nodiscard]] std::string RewritePowers(std::string_view source);

}  // namespace carom::script
