-- Eight-ball. A shot is watched from its strike until the balls are at rest, and is then judged. The computer plays
-- any seat that is empty.

local BLACK, CUE = 8, 16 -- A ball's id is its number.
local RADIUS, MASS = 0.028575, 0.17
local HEAD_STRING, FOOT_SPOT, TRAY = -0.5, 0.5, 1.2 -- Along x.
local SHOT_SECONDS, WARNING_SECONDS = 60, 15
local OPPONENT = {host = "guest", guest = "host"}
local OTHER_GROUP = {solids = "stripes", stripes = "solids"}

-- The point to aim at in each pocket's mouth, and the cosine of the widest angle at which a ball still goes in.
local POCKETS = {
  {at = {0.985, RADIUS, 0.485}, inward = {0.707, 0, 0.707}, widest = 0.6},
  {at = {0.985, RADIUS, -0.485}, inward = {0.707, 0, -0.707}, widest = 0.6},
  {at = {-0.985, RADIUS, 0.485}, inward = {-0.707, 0, 0.707}, widest = 0.6},
  {at = {-0.985, RADIUS, -0.485}, inward = {-0.707, 0, -0.707}, widest = 0.6},
  {at = {0, RADIUS, 0.51}, inward = {0, 0, 1}, widest = 0.7},
  {at = {0, RADIUS, -0.51}, inward = {0, 0, -1}, widest = 0.7},
}

state.turn = nil -- The seat that is at the table.
state.shot = nil -- What has happened since the strike, while the balls roll.
state.breaking = true
state.in_hand = true
state.news = "" -- What the status line says of the shot before.
state.groups = {} -- By seat. Empty while the table is open.
state.down = {} -- By id: the balls that are in the tray.
state.stalled = {} -- By seat: its last turn ran out of time.

-- The table ----------------------------------------------------------------------------------------------------------

local function along(point, direction, distance)
  return {point[1] + direction[1] * distance, point[2], point[3] + direction[3] * distance}
end

local function dot(a, b) return a[1] * b[1] + a[3] * b[3] end

-- Returns the direction and the distance from one point to another, along the cloth.
local function towards(from, to)
  local x, z = to[1] - from[1], to[3] - from[3]
  local distance = math.max(math.sqrt(x * x + z * z), 1e-9)
  return {x / distance, 0, z / distance}, distance
end

local function put(id, position)
  carom.apply{set_state = {id = id, position = position, velocity = {0, 0, 0}, spin = {0, 0, 0}}}
end

local function has_room(id, position)
  for _, other in ipairs(carom.query{overlap = {position = position, radius = 1.05 * RADIUS}}.particles) do
    if other ~= id then return false end
  end
  return math.abs(position[1]) < 0.97 and math.abs(position[3]) < 0.47
end

-- Brings a ball back, to the nearest free place on the line across the table at x.
local function respot(id, x)
  for step = 0, 200 do
    -- A line can be full, so after 20 steps across, the search goes on in the next one towards the centre.
    local across, inward = step % 20, step // 20
    local z = (across + 1) // 2 * (across % 2 == 0 and 0.04 or -0.04)
    local position = {x * (1 - 0.08 * inward), RADIUS, z}
    if has_room(id, position) then
      state.down[id] = nil
      return put(id, position)
    end
  end
end

local function is_in_pocket(position)
  for _, pocket in ipairs(POCKETS) do
    if select(2, towards(position, pocket.at)) < 0.16 then return true end
  end
  return false
end

local function group_of(id)
  if id < BLACK then return "solids" end
  if id > BLACK and id < CUE then return "stripes" end
end

-- Returns the balls of a group that are still up, or those of both without a group.
local function balls_left(group)
  local ids = {}
  for id = 1, 15 do
    if id ~= BLACK and not state.down[id] and (not group or group_of(id) == group) then ids[#ids + 1] = id end
  end
  return ids
end

-- Returns the set of balls that a seat may hit first, and what to call them.
local function targets_of(seat)
  local ids, targets = balls_left(state.groups[seat]), {}
  if #ids == 0 then return {[BLACK] = true}, "the black" end
  for _, id in ipairs(ids) do targets[id] = true end
  return targets, state.groups[seat] or "open table"
end

-- Turns --------------------------------------------------------------------------------------------------------------

local function player_in(seat)
  for _, each in ipairs(carom.seats()) do
    if each.name == seat then return each.player end
  end
end

local function name_of(seat)
  local player = player_in(seat)
  return player == "" and "The " .. seat or player or "Computer"
end

local function stop_turn()
  for _, timer in ipairs{"place", "strike", "warning", "time"} do carom.cancel(timer) end
  carom.apply{change_seat = {rights = {strike = false, place = false}}}
end

local function announce(status)
  carom.apply{set_display = {status = status}}
  carom.apply{change_seat = {status = ""}}
end

local function begin_turn()
  local seat = state.turn
  local _, aim = targets_of(seat)
  local mine, theirs = "Your turn: " .. aim, name_of(seat) .. "'s turn: " .. aim
  if state.breaking then
    mine, theirs = "Your break", name_of(seat) .. "'s break"
  elseif state.in_hand then
    mine, theirs = mine .. ", ball in hand", theirs .. ", ball in hand"
  end
  stop_turn()
  announce(state.news .. theirs)
  carom.apply{change_seat = {seat = seat, rights = {strike = true, place = state.in_hand}, status = state.news .. mine}}

  if not player_in(seat) then
    carom.after(1.5, state.in_hand and "place" or "strike")
  elseif player_in(OPPONENT[seat]) then
    -- The shot clock runs only while a person is kept waiting.
    carom.after(SHOT_SECONDS - WARNING_SECONDS, "warning")
    carom.after(SHOT_SECONDS, "time")
  end
end

local function hand_over(foul)
  state.turn, state.in_hand = OPPONENT[state.turn], foul ~= nil
  state.news = foul and "Foul: " .. foul .. ". " or ""
  begin_turn()
end

local function finish(winner, reason)
  stop_turn()
  state.turn = nil
  announce(reason)
  carom.apply{end_round = {winner = winner}}
end

-- Judging a shot -----------------------------------------------------------------------------------------------------

local function put_in_tray(id)
  state.down[id] = true
  put(id, {TRAY, RADIUS, (id - 8.5) * 0.064})
end

-- A ball that leaves the table may land in the tray, and scatter those that are there.
local function tidy_tray(shot)
  for _, ball in ipairs(carom.balls()) do
    local is_off = ball.position[1] > TRAY - 0.1 or ball.position[2] > 1.5 * RADIUS
    if is_off and not state.down[ball.id] then shot.jumped = true end
    if is_off then put_in_tray(ball.id) end
  end
end

local function watch(shot, event)
  if event.type == "enter" then
    local id = event.particle
    if is_in_pocket(event.position) then table.insert(shot.potted, id) else shot.jumped = true end
    put_in_tray(id)
  elseif event.other == CUE then
    shot.first = shot.first or event.particle
  elseif event.collider_name == "cushions" and shot.first then
    shot.cushion = true
  end
end

local function foul_in(shot)
  if shot.jumped then return "off the table" end
  if state.down[CUE] then return "scratch" end
  if not shot.first then return "no ball hit" end
  if not shot.targets[shot.first] then return "wrong ball first" end
  if not shot.cushion and #shot.potted == 0 then return "no cushion" end
end

-- The first ball that is fairly potted after the break decides the groups.
local function choose_groups(seat, id)
  state.groups = {[seat] = group_of(id), [OPPONENT[seat]] = OTHER_GROUP[group_of(id)]}
end

local function judge(shot)
  local seat, foul, was_break = state.turn, foul_in(shot), state.breaking
  state.breaking = false

  if state.down[BLACK] and not was_break then
    local potter = name_of(seat)
    if not shot.targets[BLACK] then return finish(OPPONENT[seat], potter .. " potted the black too soon") end
    if foul then return finish(OPPONENT[seat], potter .. " fouled on the black: " .. foul) end
    carom.apply{change_counter = {name = seat, add = 1}}
    return finish(seat, potter .. " potted the black")
  end
  if state.down[BLACK] then respot(BLACK, FOOT_SPOT) end
  if state.down[CUE] then respot(CUE, HEAD_STRING) end

  if not (foul or was_break or state.groups[seat]) and shot.potted[1] then choose_groups(seat, shot.potted[1]) end
  for name, group in pairs(state.groups) do
    carom.apply{change_counter = {name = name, set = 7 - #balls_left(group)}}
  end

  if foul then return hand_over(foul) end
  for _, id in ipairs(shot.potted) do
    if was_break or shot.targets[id] then
      state.in_hand, state.news = false, ""
      return begin_turn()
    end
  end
  hand_over()
end

local function run_out_of_time()
  local seat = state.turn
  if state.stalled[seat] then return finish(OPPONENT[seat], name_of(seat) .. " ran out of time twice") end
  state.stalled[seat] = true
  hand_over("out of time")
end

-- The computer -------------------------------------------------------------------------------------------------------

-- Returns the id of the first ball that a ball would meet, after at most `reflections` cushions.
local function first_ball(id, from, direction, distance, reflections)
  -- A little narrower than the ball, or it would graze the cloth.
  local hits = carom.query{cast = {origin = from, direction = direction, distance = distance, radius = 0.99 * RADIUS,
                                   reflections = reflections, reach = {ignore_particle = id}}}.hits
  for _, hit in ipairs(hits) do
    if hit.particle then return hit.particle end
  end
end

-- Lists each ball that has a clear way into a pocket. `contact` is where the cue ball must be as it hits that ball.
local function open_pots(targets)
  local pots = {}
  for id in pairs(targets) do
    local position = carom.ball(id).position
    for _, pocket in ipairs(POCKETS) do
      local line, length = towards(position, pocket.at)
      local fits = dot(line, pocket.inward) > pocket.widest or length < 0.08
      if fits and not first_ball(id, position, line, length) then
        pots[#pots + 1] = {id = id, line = line, length = length, contact = along(position, line, -2 * RADIUS)}
      end
    end
  end
  return pots
end

local function can_reach(id, from, direction) return first_ball(CUE, from, direction, 3) == id end

-- Returns the direction and the speed of the easiest pot: a short and straight one.
local function easiest_pot(cue, targets)
  local best, best_speed, least = nil, nil, math.huge
  for _, pot in ipairs(open_pots(targets)) do
    local direction, distance = towards(cue, pot.contact)
    local cut = dot(direction, pot.line)
    local difficulty = (distance + 0.3) * (pot.length + 0.1) / (cut * cut)
    if cut > 0.3 and difficulty < least and can_reach(pot.id, cue, direction) then
      best, best_speed, least = direction, 0.6 + 0.4 * distance + (0.45 + 0.6 * pot.length) / cut, difficulty
    end
  end
  return best, best_speed
end

-- With nothing to pot, looks for a fair hit: straight at a ball, or else off one cushion.
local function fair_hit(cue, targets)
  for id in pairs(targets) do
    local direction = towards(cue, carom.ball(id).position)
    if can_reach(id, cue, direction) then return direction end
  end
  for degrees = 1, 360, 3 do
    local direction = {math.cos(math.rad(degrees)), 0, math.sin(math.rad(degrees))}
    if targets[first_ball(CUE, cue, direction, 3, 1)] then return direction end
  end
  return (towards(cue, carom.ball(next(targets)).position))
end

-- Returns a place straight behind the ball that is nearest to a pocket, if there is room for the cue ball.
local function best_place(targets)
  if state.breaking then return {HEAD_STRING - 0.02, RADIUS, 0.4 * math.random() - 0.2} end
  local pots = open_pots(targets)
  table.sort(pots, function(a, b) return a.length < b.length end)
  for _, pot in ipairs(pots) do
    local position = along(pot.contact, pot.line, -0.18)
    if has_room(CUE, position) and can_reach(pot.id, position, pot.line) then return position end
  end
end

local function computer_places()
  local position = best_place((targets_of(state.turn)))
  if position and has_room(CUE, position) then
    carom.apply{act = {seat = state.turn, intent = {place = {particle = CUE, position = position}}}}
  end
  carom.after(1, "strike")
end

local function computer_strikes()
  local cue, targets = carom.ball(CUE).position, targets_of(state.turn)
  local direction, speed, height
  if state.breaking then
    direction, speed, height = towards(cue, carom.ball(1).position), 8.5, 0
  else
    -- It strikes low, so that the cue ball does not follow the other into the pocket.
    direction, speed = easiest_pot(cue, targets)
    height = -0.3 * RADIUS
  end
  if not direction then direction, speed, height = fair_hit(cue, targets), 2.5, 0 end

  -- Its aim is out by up to a quarter of a degree.
  local angle = math.atan(direction[3], direction[1]) + math.rad(0.5 * math.random() - 0.25)
  local impulse = {MASS * speed * math.cos(angle), 0, MASS * speed * math.sin(angle)}
  local strike = {particle = CUE, impulse = impulse, offset = {0, height, 0}}
  carom.apply{act = {seat = state.turn, intent = {strike = strike}}}
end

-- What the server calls ----------------------------------------------------------------------------------------------

-- The clock stands while a match waits for players, so this timer is due once they are there.
function on_start() carom.after(0, "begin") end

function on_timer(name)
  if name == "begin" then
    carom.apply{change_seat = {stand_in = "Computer"}}
    state.turn = player_in("guest") and not player_in("host") and "guest" or "host"
    begin_turn()
  elseif name == "place" then
    computer_places()
  elseif name == "strike" then
    computer_strikes()
  elseif name == "warning" then
    carom.apply{change_seat = {seat = state.turn, status = "Your turn: " .. WARNING_SECONDS .. " seconds left"}}
  elseif name == "time" then
    run_out_of_time()
  end
end

function on_act(_, intent)
  if intent.place and state.breaking and intent.place.position[1] > HEAD_STRING then
    return "Break from behind the line"
  end
end

function on_event(event)
  local shot = state.shot
  if not state.turn then return end
  if event.type == "strike" then
    stop_turn()
    state.stalled[event.seat] = nil
    state.shot = {targets = targets_of(event.seat), potted = {}}
  elseif not shot then
    -- The computer takes over from a player who leaves.
    if event.type == "joined" or event.type == "left" then begin_turn() end
    -- A ball that drops between shots is brought back, or it would fall for ever.
    if event.type == "enter" then respot(event.particle, event.particle == CUE and HEAD_STRING or FOOT_SPOT) end
  elseif event.type == "impact" or event.type == "enter" then
    watch(shot, event)
  elseif event.type == "rest" then
    state.shot = nil
    tidy_tray(shot)
    judge(shot)
  end
end
