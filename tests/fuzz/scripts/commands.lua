-- Gives each kind of command.
function on_start()
  local id = carom.apply{spawn = {position = {0.5, 0, 0.5}, radius = 0.02, group = "extra", count = 2}}
  carom.apply{change_particle = {id = id, mass = 3, material = {friction = 0.5}}}
  carom.apply{set_parameters = {drag = 0.1, pairs = {{groups = {"ball", "extra"}, response = "pass"}}}}
  carom.apply{remove_collider = {name = "ramp"}}
  carom.apply{set_metadata = {entries = {title = "Seed", [1] = 2}}}
  carom.after(0.02, "course")
end

function on_timer(name)
  carom.apply{add_collider = carom.scene_collider("ramp")}
  carom.apply{set_display = {status = name, camera = {position = {1, 2, 3}}, card = {rows = {{cells = {"a", 1}}}}}}
  carom.apply{change_seat = {seat = "red", rights = {spawn = false}, stand_in = "Bot"}}
  carom.apply{set_force = {group = "extra", force = {1, 0, 0}, torque = {0, 1, 0}}}
  carom.apply{act = {seat = "red", intent = {drive = {to = 20, speed = 1}}}}
  carom.apply{act = {seat = "red", intent = {steer = {force = {0, 0, 9}}}}}
  carom.apply{act = {seat = "red", intent = {place = {particle = 1, position = {-0.5, 0.2, -0.5}}}}}
end

function on_event(event)
  if event.type == "strike" then carom.apply{change_counter = {name = event.seat, add = 1}} end
  if event.type == "message" then carom.apply{end_round = {winner = event.text, restart_after = 0}} end
end
