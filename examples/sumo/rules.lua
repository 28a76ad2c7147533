-- Sumo. The last ball on the floor wins the bout, and three bouts win the match. Someone who is alone gets three
-- opponents from the computer.

local BOUTS_TO_WIN = 3
local RADIUS, MAX_FORCE = 0.32, 6 -- As in the scene.
local BEAT = 0.1 -- Seconds between two moves of the floor, and between two decisions of the computer.
-- The floor and the computer act this many seconds after they decide. Players' devices hear of it meanwhile, and so
-- predict it over a round trip of up to about 350 ms.
local NOTICE = 0.4
local CHARGE_IMPULSE, CHARGE_SECONDS = 4, 3
local COMPUTERS = {orange = "Taro", cyan = "Hana", pink = "Momo"} -- The last seats, which people take last.

-- From the outside in. The seconds are those of the bout.
local DISCS = {
  {name = "outer", radius = 3, sinks_at = 12},
  {name = "middle", radius = 2.25, sinks_at = 24},
  {name = "inner", radius = 1.5},
}
local WARNING_SECONDS = 3
local CAPSIZE_AT = 36

-- The floor is a damped spring. Its angles are in degrees, about x and about z.
local DEGREES_PER_METRE, MOST_DEGREES, STIFFNESS, DAMPING = 2.6, 13, 9, 3.5

state.phase = "between" -- Or "countdown", or "bout".
state.bout = 0
state.balls = {} -- By seat: the ids of those who are still up.
state.computers = {} -- By seat: the names of those that the computer plays.
state.colors = {}

local function length(x, z) return math.sqrt(x * x + z * z) end

local function name_of(seat)
  for _, each in ipairs(carom.seats()) do
    if each.name == seat and each.player and each.player ~= "" then return each.player end
  end
  return state.computers[seat] or seat:sub(1, 1):upper() .. seat:sub(2)
end

local function announce(status) carom.apply{set_display = {status = status}} end

local function bench(seat, status)
  state.balls[seat] = nil
  carom.cancel(seat)
  carom.apply{change_seat = {seat = seat, rights = {steer = false, message = false}, status = status}}
end

local function drop_ball(seat, x, z)
  state.balls[seat] = carom.apply{spawn = {
    group = seat, color = state.colors[seat], position = {x, 1.1, z}, radius = RADIUS, material = {restitution = 0.9},
  }}
end

-- The floor ----------------------------------------------------------------------------------------------------------

local function drive(disc, target)
  carom.after(NOTICE, "floor", {drive_collider = {collider = {name = disc.name}, target = target}})
end

-- The floor leans towards the balls' weight. Late in a bout it also turns over, so that every bout ends.
local function tilt_floor(balls, seconds)
  local x, z = 0, 0
  for _, ball in pairs(balls) do x, z = x + ball.position[1], z + ball.position[3] end
  local degrees = math.min(DEGREES_PER_METRE, MOST_DEGREES / length(x, z))
  local capsize = 2.5 * math.max(0, seconds - CAPSIZE_AT)
  local wanted = {z * degrees + capsize * math.cos(seconds / 2), -x * degrees + capsize * math.sin(seconds / 2)}

  local angle, rate = state.floor.angle, state.floor.rate
  for axis = 1, 2 do
    rate[axis] = rate[axis] + BEAT * (STIFFNESS * (wanted[axis] - angle[axis]) - DAMPING * rate[axis])
    angle[axis] = angle[axis] + BEAT * rate[axis]
  end
  for index = state.floor.edge, #DISCS do drive(DISCS[index], {rotation = {angle[1], 0, angle[2]}, seconds = BEAT}) end
end

local function sink_edge()
  drive(DISCS[state.floor.edge], {position = {0, -3.2, 0}, seconds = 1.2})
  state.floor.edge, state.floor.warned = state.floor.edge + 1, false
  local next_at = DISCS[state.floor.edge].sinks_at
  if next_at then carom.after(next_at - WARNING_SECONDS - (carom.time() - state.began), "warn") end
  announce("Bout " .. state.bout)
end

local function splash(position)
  carom.apply{spawn = {
    group = "spray", color = "#d8f3ff", position = {position[1], -1.4, position[3]}, spread = {0.2, 0.05, 0.2},
    count = 16, radius = 0.05, mass = 0.001, velocity = {0, 3.6, 0}, speed = 1.4, lifetime = 0.8,
  }}
end

-- Wrestling ----------------------------------------------------------------------------------------------------------

-- Returns the balls that are on the floor, by seat, and about where they will be in so many seconds.
local function balls_up(seconds)
  local balls = {}
  for seat, id in pairs(state.balls) do
    local ball = carom.ball(id)
    if ball and ball.position[2] > -0.6 then
      for _, axis in ipairs{1, 3} do ball.position[axis] = ball.position[axis] + seconds * ball.velocity[axis] end
      balls[seat] = ball
    end
  end
  return balls
end

-- Returns the way to a ball's nearest rival, as x, z and their length.
local function way_to_rival(me, balls)
  local best_x, best_z, least = 0, 0, math.huge
  for _, ball in pairs(balls) do
    local x, z = ball.position[1] - me.position[1], ball.position[3] - me.position[3]
    if ball ~= me and length(x, z) < least then best_x, best_z, least = x, z, length(x, z) end
  end
  return best_x, best_z, least
end

-- Throws a ball at its nearest rival. A seat's timers have its name. The one without a command allows the next charge.
local function charge(seat, balls)
  if not balls[seat] then return end
  local x, z, distance = way_to_rival(balls[seat], balls)
  local scale = CHARGE_IMPULSE / distance
  local throw = {impulse = {id = balls[seat].id, impulse = {x * scale, 0, z * scale}}}
  if state.computers[seat] then carom.after(NOTICE, seat, throw) else carom.apply(throw) end
  carom.apply{change_seat = {seat = seat, rights = {message = false}}}
  carom.after(CHARGE_SECONDS, seat)
end

-- The computer rolls at its nearest rival, unless it could then no longer stop before the edge.
local function computer_steers(seat, balls, may_charge)
  local p, v = balls[seat].position, balls[seat].velocity
  local edge = DISCS[state.floor.edge + (state.floor.warned and 1 or 0)].radius
  local braking = 0.25 + 0.2 * length(v[1], v[3]) -- Seconds.
  local x, z, distance = way_to_rival(balls[seat], balls)
  if distance == math.huge or length(p[1] + braking * v[1], p[3] + braking * v[3]) > edge - 0.6 then
    x, z = -p[1] - v[1], -p[3] - v[3]
  else
    local is_rival_outside = length(p[1] + x, p[3] + z) > length(p[1], p[3])
    if may_charge and is_rival_outside and distance < 1.1 and math.random() < 0.15 then charge(seat, balls) end
    x, z = x - 0.3 * v[1], z - 0.3 * v[3]
  end
  -- It is a little weaker than a person, and its hand shakes.
  local angle, force = math.atan(z, x) + 1.2 * (math.random() - 0.5), 0.8 * MAX_FORCE
  carom.after(NOTICE, seat, {set_force = {group = seat, force = {force * math.cos(angle), 0, force * math.sin(angle)}}})
end

local function beat()
  local balls, seconds = balls_up(NOTICE), carom.time() - state.began
  tilt_floor(balls, seconds)
  for _, seat in ipairs(carom.seats()) do
    if state.computers[seat.name] and balls[seat.name] then
      computer_steers(seat.name, balls, seat.rights.message and seconds > 3)
    end
  end
  carom.after(BEAT, "beat")
end

-- Bouts --------------------------------------------------------------------------------------------------------------

-- Returns the seats of the next bout. When the computer comes or goes, the match starts afresh.
local function choose_wrestlers()
  local people, wrestlers = 0, {}
  for _, seat in ipairs(carom.seats()) do people = people + (seat.player and 1 or 0) end
  local alone = people < 2
  local afresh = alone ~= state.alone
  state.alone, state.computers = alone, {}
  if afresh then state.bout = 1 end
  for _, seat in ipairs(carom.seats()) do
    local computer = alone and not seat.player and COMPUTERS[seat.name] or nil
    state.computers[seat.name] = computer
    if seat.player or computer then wrestlers[#wrestlers + 1] = seat.name end
    if afresh then carom.apply{change_counter = {name = seat.name, set = 0}} end
    local status = seat.player and "Bout " .. state.bout .. ": you are " .. seat.name .. ". Get ready" or ""
    carom.apply{change_seat = {seat = seat.name, stand_in = computer or "", status = status}}
  end
  return wrestlers
end

local function line_up()
  carom.apply{remove = {all = true}}
  state.balls = {}
  local wrestlers = choose_wrestlers()
  for index, seat in ipairs(wrestlers) do
    local angle = 2 * math.pi * (index - 1) / #wrestlers + 0.9 * (state.bout - 1)
    drop_ball(seat, -1.85 * math.cos(angle), -1.85 * math.sin(angle))
  end
  announce("Bout " .. state.bout .. ": get ready")
end

local function begin_countdown()
  if state.champion then return drop_ball(state.champion, 0, 0) end
  state.phase, state.bout = "countdown", state.bout + 1
  line_up()
  carom.after(2.5, "go")
end

local function begin_bout()
  state.phase, state.began = "bout", carom.time()
  state.floor = {edge = 1, angle = {0, 0}, rate = {0, 0}}
  for seat in pairs(state.balls) do
    carom.apply{change_seat = {seat = seat, rights = {steer = true, message = true}, status = ""}}
  end
  announce("Push them off!")
  carom.after(BEAT, "beat")
  carom.after(DISCS[1].sinks_at - WARNING_SECONDS, "warn")
end

local function end_bout(winner)
  state.phase = "between"
  for _, timer in ipairs{"beat", "warn", "sink"} do carom.cancel(timer) end
  bench(winner, "")
  carom.apply{change_seat = {status = ""}}
  carom.apply{change_counter = {name = winner, add = 1}}
  if carom.counter(winner) + 1 == BOUTS_TO_WIN then
    state.champion = winner
    announce(name_of(winner) .. " is the champion")
    carom.apply{end_round = {winner = winner}}
  else
    announce(name_of(winner) .. " wins bout " .. state.bout)
  end
  carom.after(1.5, "clear")
end

local function clear_floor()
  carom.apply{remove = {all = true}}
  for _, disc in ipairs(DISCS) do drive(disc, {position = {0, 0, 0}, rotation = {0, 0, 0}, seconds = 0.7}) end
  carom.after(NOTICE + 0.8, "countdown")
end

local function put_out(seat, status)
  bench(seat, status)
  local first = next(state.balls)
  if not next(state.balls, first) then end_bout(first) end
end

-- Nobody inherits the ball or the score of the one who had the seat before.
local function change_player(seat, status)
  state.computers[seat] = nil
  carom.apply{change_counter = {name = seat, set = 0}}
  carom.apply{change_seat = {seat = seat, stand_in = "", status = state.phase == "bout" and status or ""}}
  if state.phase == "countdown" then
    state.must_line_up = true
    carom.cancel("line up")
    carom.after(0, "line up")
  elseif state.balls[seat] then
    carom.apply{remove = {group = seat}}
    put_out(seat, status)
  end
end

-- What the server calls ----------------------------------------------------------------------------------------------

-- The clock stands while a match waits for players, so this timer is due once they are there.
function on_start()
  for _, ball in ipairs(carom.balls()) do state.colors[ball.group] = ball.color end
  carom.after(0, "countdown")
end

function on_timer(name)
  if name == "countdown" then
    begin_countdown()
  elseif name == "line up" then
    state.must_line_up = nil
    line_up()
  elseif name == "go" then
    if state.must_line_up then carom.after(1, "go") else begin_bout() end
  elseif name == "beat" then
    beat()
  elseif name == "warn" then
    state.floor.warned = true
    announce("The edge is about to sink!")
    carom.after(WARNING_SECONDS, "sink")
  elseif name == "sink" then
    sink_edge()
  elseif name == "clear" then
    clear_floor()
  else
    carom.apply{change_seat = {seat = name, rights = {message = true}}}
  end
end

function on_act(_, intent)
  if intent.message and intent.message ~= "charge" then return "The only move is a charge" end
end

function on_event(event)
  if event.type == "enter" and event.group ~= "spray" then
    splash(event.position)
    if state.phase == "bout" then put_out(event.group, "You are out until the next bout") end
  elseif event.type == "message" then
    charge(event.seat, balls_up(0))
  elseif state.champion then
    return
  elseif event.type == "joined" then
    change_player(event.seat, "You are " .. event.seat .. ", from the next bout")
  elseif event.type == "left" then
    change_player(event.seat, "")
  end
end
