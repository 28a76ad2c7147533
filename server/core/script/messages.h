// Messages as Lua tables, written as in a scene or a command file.
#pragma once

#include <google/protobuf/message.h>

#include "server/core/script/lua_api.h"
#include "server/core/validation/checker.h"

namespace carom::script {

// Leaves out what is not set: also an empty vector or text, and an id of zero for a side that is not there.
void PushMessage(lua_State* lua, const google::protobuf::Message& message);
// Takes the value on top of the stack. Throws a StatusError that names the key at fault.
void ReadMessage(lua_State* lua, google::protobuf::Message& message, const Checker& checker);

}  // namespace carom::script
