-- What a scene's script may use: see docs/reference/scripts.md.
std = "lua54"
globals = {"state", "on_start", "on_event", "on_timer", "on_act"}
read_globals = {"carom"}
not_globals = {"io", "os", "debug", "coroutine", "package", "require", "load", "loadfile", "dofile", "xpcall",
  "collectgarbage", "string.dump", "string.pack"}
max_line_length = 120
