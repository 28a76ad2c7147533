// Lua's standard library, less what reaches outside, and with what differs between machines or does much work
// in one instruction replaced or counted.
#pragma once

#include "server/core/script/lua_api.h"

namespace carom::script {

// Has no `print`, and no `math.random`.
void OpenLibrary(lua_State* lua);
// Pushes what `tostring` gives.
void PushAsText(lua_State* lua, int index);

}  // namespace carom::script
