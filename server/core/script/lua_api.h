// The interface of Lua's C++ build. <lua.hpp> would declare that of the C build, whose symbols differ.
#pragma once

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
