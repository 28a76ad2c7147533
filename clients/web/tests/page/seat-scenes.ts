// Small games, each with a seat named "one".

/** The status tells how the flippers stand. The message "tilt" switches the right to drive them. */
export const FLIPPERS = `
camera: {position: [0, 0, 5]}
colliders:
  - &left {name: left, box: {half_extents: [0.4, 0.05, 0.05]}, position: [-1, 0, 0],
           hinge: {axis: [0, 0, 1], inertia: 0.01, limits: [0, 40], motor: {max_force: 10}}}
  - {<<: *left, name: right, position: [1, 0, 0]}
counters: [{name: one}]
seats:
  - name: one
    colliders: [{name: left, max_angular_speed: 20}, {name: right, max_angular_speed: 20}]
    messages: {rate: 100}
    bindings:
      - label: Left
        keys: [z, left shift]
        side: left
        press: {drive: {collider: left, to: 40}}
        release: {drive: {collider: left, to: 0}}
      - label: Right
        keys: [h]
        side: right
        press: {drive: {collider: right, to: 40}}
        release: {drive: {collider: right, to: 0}}
      - {label: Tilt, keys: [t], press: {message: tilt}}
script:
  source: |
    local function stand(name)
      return name .. (math.abs(carom.collider(name).orientation[3]) > 0.2 and " up" or " down")
    end
    function on_start() carom.after(0.05, "show") end
    function on_timer()
      carom.apply{set_display = {status = stand("left") .. ", " .. stand("right")}}
      carom.after(0.05, "show")
    end
    function on_event(event)
      if event.type ~= "message" then return end
      state.tilted = not state.tilted
      if state.tilted then
        carom.apply{act = {seat = "one", intent = {drive = {collider = "right", to = 0}}}}
      end
      carom.apply{change_seat = {rights = {move = not state.tilted}}}
    end`;

/** The camera looks along -x, so its right is -z. */
export const RING = `
camera: {position: [30, 30, 0]}
drag: 10
particles: [{radius: 1, mass: 1, group: own, color: "#0000ff"}]
seats:
  - name: one
    steers: [{group: own, max_force: 10, plane: [0, 1, 0]}]
    bindings: [{label: Roll, keys: [w, a, s, d, up, left, down, right], stick: {}}]`;

/** A soft strike is refused, and any other ends the turn. The ball is so heavy that it stays in sight. */
export const TABLE = `
camera: {position: [0, 2, 1]}
particles: [{radius: 0.1, mass: 100, group: cue, color: "#0000ff"}]
seats:
  - name: one
    strikes: [{group: cue, max_impulse: 1, plane: [0, 1, 0], max_offset: 0.5, rate: 100}]
    places: [{group: cue, region: {min: [-0.25, 0, -0.25], max: [0.25, 0, 0.25]}}]
  - {name: two, strikes: [{group: cue, max_impulse: 1}]}
  - {name: three, strikes: [{group: cue, max_impulse: 1}]}
script:
  source: |
    function on_start()
      carom.apply{change_seat = {seat = "one", status = "Your turn <b>"}}
      carom.apply{change_seat = {seat = "two", stand_in = "Robo"}}
      local rows = {{cells = {"", "1"}}, {cells = {"Ann", "3"}}, {cells = {"Robo", "4"}}}
      carom.apply{set_display = {status = "Robo's turn", card = {rows = rows}}}
    end
    function on_act(seat, intent)
      if intent.strike and intent.strike.impulse[3] > -0.5 then return "harder than that" end
    end
    function on_event(event)
      if event.type ~= "strike" then return end
      carom.apply{change_seat = {seat = "one", status = "", rights = {strike = false, place = false}}}
    end`;
