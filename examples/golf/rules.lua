-- Mini-golf. The golfers take one stroke each in turn, until all have finished the hole.

local RADIUS = 0.035
local MOST_STROKES = 7
local TURN_SECONDS = 45
local WARNING_SECONDS = 10
local ROLL_SECONDS = 15
local COLORS = {red = "#ff4d4d", blue = "#4da3ff", yellow = "#ffd83d", white = "#ffffff"}
local RESULTS = {[-2] = "an eagle", [-1] = "a birdie", [0] = "par", [1] = "a bogey"}

-- Places are {x, z}, from the hole's felt. A ball that gets relief goes to the nearest of the `drops`. The camera
-- shows the `green` while the ball is on it, and otherwise the `whole`. Their `yaw` is in degrees from +z.
local HOLES = {
  {name = "The horseshoe", par = 3, tee = {-0.6, 1},
   whole = {at = {0.1, 0.2}, yaw = 0, distance = 3.7}, green = {at = {0.6, 0.8}, yaw = 0, distance = 2.1}},
  {name = "The loop", par = 3, tee = {-0.095, 1.2}, drops = {{-0.095, 0.8}, {0.095, -0.8}},
   whole = {at = {0, 0.15}, yaw = 42, distance = 3.7}, green = {at = {0.095, -1.15}, yaw = 50, distance = 2.1}},
  {name = "The windmill", par = 3, tee = {0, 1.2}, drops = {{0, 0.75}, {0, -0.65}},
   whole = {at = {0, 0.15}, yaw = -16, distance = 3.8}, green = {at = {0, -0.9}, yaw = -100, distance = 2.3}},
  {name = "The island", par = 2, tee = {0, 1.2},
   whole = {at = {0, 0.15}, yaw = 0, distance = 3.8}, green = {at = {0, -1}, yaw = 0, distance = 2.2}},
}
local GREEN_RADIUS = 0.75
local PITCH = math.rad(45)

-- The course

local function of_hole(kind) return carom.collider(("%s %d"):format(kind, state.hole)) end

local function on_felt(place)
  local origin = of_hole("felt").position
  return {origin[1] + place[1], RADIUS, origin[3] + place[2]}
end

local function distance(a, b) return math.sqrt((a[1] - b[1]) ^ 2 + (a[3] - b[3]) ^ 2) end

local function touches(ball, kind)
  local collider = of_hole(kind)
  local found = carom.query{overlap = {position = ball.position, radius = RADIUS + 0.002}}
  for _, id in ipairs(found.colliders) do
    if collider and id == collider.id then return true end
  end
  return false
end

local function nearest_drop(ball)
  local nearest
  for _, place in ipairs(HOLES[state.hole].drops) do
    local drop = on_felt(place)
    if not nearest or distance(drop, ball.position) < distance(nearest, ball.position) then nearest = drop end
  end
  return nearest
end

-- What everyone is shown

local function look_at(position)
  local hole = HOLES[state.hole]
  local part = distance(position, on_felt(hole.green.at)) < GREEN_RADIUS and "green" or "whole"
  if state.view == part then return end
  state.view = part
  local view = hole[part]
  local target, yaw, back = on_felt(view.at), math.rad(view.yaw), view.distance * math.cos(PITCH)
  local eye = {target[1] + back * math.sin(yaw), view.distance * math.sin(PITCH), target[3] + back * math.cos(yaw)}
  carom.apply{set_display = {camera = {position = eye, target = target}}}
end

local function total(golfer)
  local sum = 0
  for _, strokes in ipairs(golfer.strokes) do sum = sum + strokes end
  return sum
end

local function show_card()
  local heading, pars, par = {"Hole"}, {"Par"}, 0
  for number, hole in ipairs(HOLES) do
    heading[number + 1], pars[number + 1], par = tostring(number), tostring(hole.par), par + hole.par
  end
  table.insert(heading, "Total")
  table.insert(pars, tostring(par))
  local rows = {{cells = heading}, {cells = pars}}
  for _, golfer in ipairs(state.golfers) do
    local cells = {golfer.name}
    for number = 1, #HOLES do cells[number + 1] = tostring(golfer.strokes[number] or "") end
    table.insert(cells, golfer.retired and "out" or tostring(total(golfer)))
    table.insert(rows, {cells = cells})
    carom.apply{change_counter = {name = golfer.seat, set = total(golfer)}}
  end
  carom.apply{set_display = {card = {rows = rows}}}
end

-- Says one thing to all, and leaves nobody the right to strike.
local function announce(status)
  carom.apply{change_seat = {rights = {strike = false}, status = ""}}
  carom.apply{set_display = {status = status}}
end

-- Turns

local function ball_of(golfer) return carom.balls(golfer.seat)[1] end

local function playing()
  local golfers = {}
  for _, golfer in ipairs(state.golfers) do
    if not golfer.retired then table.insert(golfers, golfer) end
  end
  return golfers
end

-- Each phase has timers of its own, which end with it.
local function set_phase(phase)
  state.phase = phase
  for _, timer in ipairs{"warn", "too slow", "watch", "stop the ball", "next turn"} do carom.cancel(timer) end
end

local function begin_turn(golfer)
  set_phase("aiming")
  if not ball_of(golfer) then
    carom.apply{spawn = {position = golfer.lie, radius = RADIUS, mass = 0.046, group = golfer.seat,
                         color = COLORS[golfer.seat]}}
  end
  look_at(golfer.lie)
  local hole, stroke = HOLES[state.hole], (golfer.strokes[state.hole] or 0) + 1
  announce(("%s: %s to play"):format(hole.name, golfer.name))
  local status = ("%s, par %d: your stroke %d"):format(hole.name, hole.par, stroke)
  carom.apply{change_seat = {seat = golfer.seat, rights = {strike = true}, status = status}}
  carom.after(TURN_SECONDS - WARNING_SECONDS, "warn")
end

local function end_turn(news)
  set_phase("between turns")
  if news then announce(news) end
  show_card()
  carom.after(news and 2 or 0.3, "next turn")
end

local function begin_hole(number)
  state.hole, state.turn, state.view = number, 0, nil
  for _, golfer in ipairs(playing()) do golfer.lie = on_felt(HOLES[number].tee) end
end

local function end_round()
  set_phase("over")
  local golfers = playing()
  table.sort(golfers, function(a, b) return total(a) < total(b) end)
  local best, second, winner = golfers[1], golfers[2], nil
  if not best then
    announce("Everyone has left")
  elseif second and total(second) == total(best) then
    announce(("A tie, at %d strokes"):format(total(best)))
  else
    announce(("%s went round in %d strokes"):format(best.name, total(best)))
    winner = best.seat
  end
  carom.apply{end_round = {winner = winner, restart_after = 20}}
end

-- A golfer has a `lie`, the place of the next stroke, until the hole is finished.
local function next_turn()
  for step = 1, #state.golfers do
    local turn = (state.turn + step - 1) % #state.golfers + 1
    if state.golfers[turn].lie then
      state.turn = turn
      return begin_turn(state.golfers[turn])
    end
  end
  if state.hole == #HOLES or #playing() == 0 then return end_round() end
  begin_hole(state.hole + 1)
  next_turn()
end

local function begin_round()
  for _, seat in ipairs(carom.seats()) do
    if seat.player then
      local name = seat.player ~= "" and seat.player or seat.name
      table.insert(state.golfers, {seat = seat.name, name = name, strokes = {}})
    end
  end
  if #state.golfers == 0 then return end
  begin_hole(1)
  show_card()
  next_turn()
end

-- Strokes

local function add_stroke(golfer)
  golfer.strokes[state.hole] = math.min((golfer.strokes[state.hole] or 0) + 1, MOST_STROKES)
end

local function lift_ball(golfer) carom.apply{remove = {group = golfer.seat}} end

local function end_stroke(golfer, news)
  if golfer.strokes[state.hole] == MOST_STROKES then
    golfer.lie = nil
    lift_ball(golfer)
    news = ("%s picks up, and scores %d"):format(golfer.name, MOST_STROKES)
  end
  end_turn(news)
end

-- The lie stays, so the next stroke is from where this one was.
local function penalize(golfer, reason)
  add_stroke(golfer)
  golfer.lift = true
  end_stroke(golfer, ("%s: one stroke more for %s"):format(reason, golfer.name))
end

local function hole_out(golfer)
  golfer.lie, golfer.lift = nil, true
  local strokes = golfer.strokes[state.hole]
  local result = RESULTS[strokes - HOLES[state.hole].par]
  if strokes == 1 then return end_turn(("A hole in one for %s!"):format(golfer.name)) end
  end_turn(("%s is down in %d%s"):format(golfer.name, strokes, result and ": " .. result or ""))
end

local function judge_lie(golfer)
  local ball = ball_of(golfer)
  if touches(ball, "cup") then
    hole_out(golfer)
  elseif touches(ball, "relief") then
    golfer.lie = nearest_drop(ball)
    lift_ball(golfer)
    end_stroke(golfer, "No room to swing: a free drop")
  elseif touches(ball, "felt") then
    golfer.lie = ball.position
    end_stroke(golfer)
  else
    penalize(golfer, "Off the course")
  end
end

local function retire(golfer, news)
  golfer.retired, golfer.lie = true, nil
  lift_ball(golfer)
  if golfer == state.golfers[state.turn] then end_turn(news) else show_card() end
end

-- What the server calls

local timers = {}

timers["begin"] = function()
  if not state.phase then begin_round() end
end

timers["next turn"] = function(golfer)
  -- A ball in the cup or on the lawn was left there for all to see. It is gone by the next tick.
  if not golfer.lift then return next_turn() end
  golfer.lift = nil
  lift_ball(golfer)
  carom.after(0, "next turn")
end

timers["watch"] = function(golfer)
  look_at(ball_of(golfer).position)
  carom.after(0.25, "watch")
end

timers["stop the ball"] = function(golfer) penalize(golfer, "It will not stop") end

-- Whoever plays alone may take all day.
timers["warn"] = function(golfer)
  if #playing() == 1 then return end
  carom.apply{change_seat = {seat = golfer.seat, status = ("Play within %d seconds"):format(WARNING_SECONDS)}}
  carom.after(WARNING_SECONDS, "too slow")
end

timers["too slow"] = function(golfer)
  if #playing() == 1 then return end
  if golfer.was_slow then return retire(golfer, ("%s is out, for not playing"):format(golfer.name)) end
  golfer.was_slow = true
  golfer.strokes[state.hole] = MOST_STROKES
  end_stroke(golfer)
end

function on_start()
  state.golfers = {}
  carom.after(0, "begin")
end

function on_timer(name) timers[name](state.golfers[state.turn]) end

function on_event(event)
  local golfer = state.golfers[state.turn]
  if event.type == "joined" then
    carom.after(0, "begin")
  elseif event.type == "left" and state.phase ~= "over" then
    for _, gone in ipairs(playing()) do
      if gone.seat == event.seat then retire(gone, ("%s has left"):format(gone.name)) end
    end
  elseif event.type == "strike" and state.phase == "aiming" then
    set_phase("rolling")
    golfer.was_slow = nil
    add_stroke(golfer)
    show_card()
    announce(("%s: %s, stroke %d"):format(HOLES[state.hole].name, golfer.name, golfer.strokes[state.hole]))
    carom.after(0.25, "watch")
    carom.after(ROLL_SECONDS, "stop the ball")
  elseif state.phase == "rolling" then
    if event.collider_name == "water" then
      penalize(golfer, "In the water")
    elseif event.collider_name == "lawn" then
      penalize(golfer, "Off the course")
    elseif event.type == "rest" then
      judge_lie(golfer)
    end
  end
end
