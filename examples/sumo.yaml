# Sumo for two to eight, or for one against the computer: roll the others off a floor that tips under their weight.
# The rules are in sumo/rules.lua.
labels: {game: sumo}
metadata: {title: Sumo}
gravity: [0, -9.81, 0]
drag: 0.35
camera: {position: [0, 5.6, 5.2], target: [0, -0.2, 0.45]}
script: {file: sumo/rules.lua}
lobby: {min_players: 2, min_to_continue: 1, early_start: true}

# A seat, its score and the group of its ball have the same name.
seats:
  - &seat
    name: red
    steers: [{group: red, max_force: 6, plane: [0, 1, 0]}]
    messages: {}
    rights: {steer: false, message: false}
    bindings:
      - {label: Roll, side: left, stick: {}, keys: [w, a, s, d, up, left, down, right]}
      - {label: Charge, side: right, press: {message: charge}, keys: [space]}
  - {<<: *seat, name: blue, steers: [{group: blue, max_force: 6, plane: [0, 1, 0]}]}
  - {<<: *seat, name: yellow, steers: [{group: yellow, max_force: 6, plane: [0, 1, 0]}]}
  - {<<: *seat, name: green, steers: [{group: green, max_force: 6, plane: [0, 1, 0]}]}
  - {<<: *seat, name: purple, steers: [{group: purple, max_force: 6, plane: [0, 1, 0]}]}
  - {<<: *seat, name: orange, steers: [{group: orange, max_force: 6, plane: [0, 1, 0]}]}
  - {<<: *seat, name: cyan, steers: [{group: cyan, max_force: 6, plane: [0, 1, 0]}]}
  - {<<: *seat, name: pink, steers: [{group: pink, max_force: 6, plane: [0, 1, 0]}]}
counters:
  - {name: red, color: "#f0483e"}
  - {name: blue, color: "#3d8bff"}
  - {name: yellow, color: "#ffd23c"}
  - {name: green, color: "#48c85a"}
  - {name: purple, color: "#a970ff"}
  - {name: orange, color: "#ff9030"}
  - {name: cyan, color: "#3cdce0"}
  - {name: pink, color: "#ff8cc6"}

# The floor is three discs in one plane, which the script tilts together. The larger two sink as a bout goes on.
colliders:
  - &disc {name: outer, cylinder: {radius: 3, half_height: 0.12}, hidden: true, group: floor,
           material: {restitution: 0.2, friction: 0.8, rolling_resistance: 0.02}}
  - {<<: *disc, name: middle, cylinder: {radius: 2.25, half_height: 0.12}}
  - {<<: *disc, name: inner, cylinder: {radius: 1.5, half_height: 0.12}}
  - {name: pond, plane: {}, position: [0, -2.1, 0], sensor: true, absorb: true, hidden: true, group: pond}
pairs:
  - {groups: [spray, spray], response: pass}
  - {groups: [spray, floor], response: pass}
  - {groups: [spray, pond], response: pass}

# These wait on the floor until the match starts. The script copies them for each bout.
particles:
  - &ball {group: red, color: "#f0483e", position: [-1.9, 0.44, 0], radius: 0.32, material: {restitution: 0.9}}
  - {<<: *ball, group: blue, color: "#3d8bff", position: [-1.3, 0.44, -1.3]}
  - {<<: *ball, group: yellow, color: "#ffd23c", position: [0, 0.44, -1.9]}
  - {<<: *ball, group: green, color: "#48c85a", position: [1.3, 0.44, -1.3]}
  - {<<: *ball, group: purple, color: "#a970ff", position: [1.9, 0.44, 0]}
  - {<<: *ball, group: orange, color: "#ff9030", position: [1.3, 0.44, 1.3]}
  - {<<: *ball, group: cyan, color: "#3cdce0", position: [0, 0.44, 1.9]}
  - {<<: *ball, group: pink, color: "#ff8cc6", position: [-1.3, 0.44, 1.3]}

looks:
  background: "#0b1c2c"
  models:
    - {asset: {file: sumo/pond.glb}}
    - {asset: {file: sumo/outer.glb}, collider: outer}
    - {asset: {file: sumo/middle.glb}, collider: middle}
    - {asset: {file: sumo/inner.glb}, collider: inner}
  balls: [{texture: {file: sumo/wrestler.png}}]
  sounds:
    - {asset: {file: sumo/splash.wav}, when: {event: enter, collider: pond}, volume: 0.7}
    - {asset: {file: sumo/drum.wav}, when: {event: impact, other_group: floor, min_impulse: 1.5}, full_impulse: 5}
    - {asset: {file: sumo/bump.wav}, when: {event: impact, min_impulse: 0.4}, full_impulse: 4}
