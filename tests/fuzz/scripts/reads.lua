-- Reads all that a script can, and keeps it.
function on_start()
  state.balls = carom.balls("ball")
  state.colliders = {carom.collider("cup"), carom.collider(4), #carom.colliders()}
  state.route = carom.query{cast = {origin = {0, 0, 0}, direction = {1, 1, 0}, reflections = 2}}
  state.near = carom.query{overlap = {position = {0, 0, 0}, radius = 1}}
  carom.after(1, "never")
end

function on_act(seat, intent)
  if intent.strike and carom.ball(intent.strike.particle).position[2] > 5 then return seat .. " is too high" end
end

function on_event(event)
  state[event.type] = event
  state.now = {carom.tick(), carom.time(), carom.at_rest(), carom.counter("red"), carom.round(), carom.seats()}
  carom.cancel("never")
end
