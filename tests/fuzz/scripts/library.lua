-- Calls what the sandbox has replaced or counts.
local WORDS = {"pear", "fig", "apple"}

function on_start()
  local list = table.move(WORDS, 1, 3, 1, {})
  table.insert(list, 2, ("ab"):rep(3, "-"))
  table.sort(list, function(a, b) return #a < #b end)
  state.text = table.concat(list, " ", 1, 4):gsub("(%a+)%s", "%1,")
  state.parts = {table.remove(list, 1), state.text:match("^(.-),"), state.text:find("g", 1, true), state.text:byte(1, 2)}
  for key, value in pairs(list) do state[value] = next(list, key) end
  for word in state.text:gmatch("%a+") do print(("%5s %d %.2f"):format(word, utf8.codepoint(word, 1), 2 ^ 0.3)) end
  state.angle = math.atan(math.sin(1), math.cos(2)) + math.log(math.exp(3), 2) + math.random(1, 6) * math.random()
  state.self = state
  print(pcall(error, setmetatable({}, {__tostring = type})), tostring(list), table.unpack(list, 1, 2))
end
