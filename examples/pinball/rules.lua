-- Pinball. The scene does all that moves the ball. This script keeps the score, works the targets and the lamps, and
-- serves the balls.

local BALLS = 3
local TARGETS = 5
local LANES = 3
local MOST_MULTIPLIER = 5
local SAVE_SECONDS = 10
local POINTS = {sling = 10, turn = 50, bumper = 100, inlane = 100, lane = 250, target = 500, bank = 5000}

local ON_PLUNGER = {0.254, 0.0135, 0.385}
local UNDER_ARCH = {-0.03, 0.0135, -0.49}
local ABOVE_FLIPPERS = 0.28
local BANK = {0.1655, 0.0135, -0.0355}

local function score(points)
  carom.apply{change_counter = {name = "player", add = points * state.multiplier}}
end

local function show_status()
  local status = ("Ball %d of %d"):format(state.ball, BALLS)
  if state.news then
    status = status .. ": " .. state.news
  elseif not state.launched then
    status = status .. ": hold Launch, and let go"
  end
  carom.apply{set_display = {status = status}}
end

local function announce(news)
  state.news = news
  show_status()
  carom.cancel("old news")
  carom.after(3, "old news")
end

local function move_to_height(name, height, seconds)
  local position = carom.collider(name).position
  position[2] = height
  carom.apply{drive_collider = {collider = {name = name}, target = {position = position, seconds = seconds}}}
end

local function light(name, on)
  move_to_height(name .. " lamp", on and 0.0003 or -0.002, 0)
end

local function set_multiplier(multiplier)
  state.multiplier = multiplier
  for times = 2, MOST_MULTIPLIER do light("times " .. times, times <= multiplier) end
end

local function set_saving(saving)
  state.saving = saving
  light("save", saving)
  carom.cancel("end of save")
end

local function add_ball(position, velocity)
  carom.apply{spawn = {position = position, velocity = velocity, radius = 0.0135, mass = 0.08, color = "#dfe5f0",
                       material = {restitution = 0.9}, group = "balls"}}
end

local function serve()
  state.launched = false
  add_ball(ON_PLUNGER)
  show_status()
end

local function next_ball()
  state.ball, state.news = state.ball + 1, nil
  set_multiplier(1)
  set_saving(true)
  serve()
end

local function count(set)
  local members = 0
  for _ in pairs(set) do members = members + 1 end
  return members
end

-- What the ball meets, by its group or else its name.
local meet = {}

function meet.slings() score(POINTS.sling) end

function meet.inlanes() score(POINTS.inlane) end

function meet.bumpers(name)
  score(POINTS.bumper)
  light(name, true)
  carom.cancel("end of flash")
  carom.after(0.12, "end of flash")
end

meet["right gate"] = function()
  if state.launched then return end
  state.launched = true
  show_status()
  if state.saving then carom.after(SAVE_SECONDS, "end of save") end
end

function meet.spinner()
  carom.cancel("count turns")
  carom.after(0.1, "count turns")
end

function meet.lanes(name)
  score(POINTS.lane)
  state.lit[name] = true
  light(name, true)
  if count(state.lit) < LANES then return end
  state.lit = {}
  for lane = 1, LANES do light("lane " .. lane, false) end
  set_multiplier(math.min(state.multiplier + 1, MOST_MULTIPLIER))
  announce(("all scores times %d"):format(state.multiplier))
end

function meet.targets(name)
  if state.down[name] then return end
  state.down[name] = true
  score(POINTS.target)
  move_to_height(name, -0.018, 0.06)
  if count(state.down) < TARGETS then return end
  score(POINTS.bank)
  carom.after(1, "raise targets")
  if #carom.balls() == 1 then
    add_ball(UNDER_ARCH, {0.05 + 0.2 * math.random(), 0, 0})
    announce("multiball!")
  else
    announce("jackpot!")
  end
end

function meet.drain()
  -- Two balls may drain in one tick, and that is one loss.
  carom.cancel("ball lost")
  if #carom.balls() > 0 then return end
  carom.cancel("end of save")
  carom.after(1, "ball lost")
end

local timers = {}

timers["old news"] = function()
  state.news = nil
  show_status()
end

timers["end of save"] = function() set_saving(false) end

timers["end of flash"] = function()
  for bumper = 1, 3 do light("bumper " .. bumper, false) end
end

timers["count turns"] = function()
  local spinner = carom.collider("spinner")
  local turns = math.floor(spinner.joint_position / 360 + 0.5)
  if turns ~= state.turns then score(POINTS.turn * math.abs(turns - state.turns)) end
  state.turns = turns
  if math.abs(spinner.angular_velocity[1]) > 1 then carom.after(0.1, "count turns") end
end

timers["raise targets"] = function()
  -- A target that rose under a ball would press it against the glass.
  if #carom.query{overlap = {position = BANK, radius = 0.1}}.particles > 0 then
    carom.after(0.25, "raise targets")
    return
  end
  for name in pairs(state.down) do move_to_height(name, 0.016, 0.03) end
  state.down = {}
end

-- Rolling resistance can hold a ball on the very top of a post. A real machine shakes it loose too.
timers["ball search"] = function()
  for _, ball in ipairs(carom.balls()) do
    if ball.motion == "resting" and ball.position[3] < ABOVE_FLIPPERS then
      carom.apply{set_state = {id = ball.id, velocity = {0.2 * math.random() - 0.1, 0, -0.1}}}
    end
  end
  carom.after(2, "ball search")
end

timers["ball lost"] = function()
  if state.saving then
    set_saving(false)
    serve()
    announce("saved, launch it again")
  elseif state.ball < BALLS then
    next_ball()
  else
    carom.cancel("old news")
    carom.apply{set_display = {status = ("Game over: %d points"):format(carom.counter("player"))}}
    carom.apply{end_round = {}}
  end
end

function on_start()
  state.ball, state.turns, state.lit, state.down = 0, 0, {}, {}
  next_ball()
  carom.after(2, "ball search")
end

function on_event(event)
  if event.type ~= "impact" and event.type ~= "enter" then return end
  local handler = meet[event.other_group] or meet[event.collider_name]
  if handler then handler(event.collider_name) end
end

function on_timer(name) timers[name]() end
