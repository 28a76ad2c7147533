// The table `state`, to and from the form in which a session keeps it.
#pragma once

#include "carom/stored/snapshot.pb.h"
#include "server/core/script/lua_api.h"

namespace carom::script {

using StoredTables = google::protobuf::RepeatedPtrField<stored::ScriptTable>;

// Takes the table on top of the stack. Equal tables give equal messages, and a table that is held twice stays
// one. Raises an error, with its path, at what cannot be stored.
void StoreTables(lua_State* lua, StoredTables& tables);
// Replaces all that the table on top of the stack holds. Raises an error if the tables are damaged.
void LoadTables(lua_State* lua, const StoredTables& tables);

}  // namespace carom::script
