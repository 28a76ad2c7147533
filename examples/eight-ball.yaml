# Eight-ball on a seven-foot table, for two, or for one against the computer. The rules are in eight-ball/rules.lua.
labels: {game: eight-ball}
metadata: {title: Eight-ball}
gravity: [0, -9.81, 0]
precision: 0.0002
# A hair to the left of its target, so that a phone shows the table from its head.
camera: {position: [0.049, 1.85, 0.8], target: [0.05, 0, 0.06]}
script: {file: eight-ball/rules.lua}
lobby: {min_players: 2, min_to_continue: 1, early_start: true, lock_seats: true}

seats:
  - &seat
    name: host
    strikes: [{group: cue, max_impulse: 1.5, at_rest: true, plane: [0, 1, 0], max_offset: 0.5, preview: 30}]
    places: [{group: cue, at_rest: true, region: {min: [-0.97, 0.028575, -0.47], max: [0.97, 0.028575, 0.47]}}]
    rights: {strike: false, place: false}
  - {<<: *seat, name: guest}
counters: [{name: host, color: "#f5c451"}, {name: guest, color: "#6fb7ff"}]

colliders:
  - {name: bed, mesh: {file: eight-ball/bed.obj}, hidden: true,
     material: {restitution: 0, friction: 0.2, rolling_resistance: 0.013, spinning_resistance: 0.05}}
  # A cushion's nose is above a ball's centre, as on a real table. It presses the ball down, so that the ball's own
  # roll cannot make it climb.
  - {name: cushions, mesh: {file: eight-ball/cushions.obj}, hidden: true, material: {restitution: 0.9, friction: 0.18}}
  - {name: pockets, mesh: {file: eight-ball/pockets.obj}, hidden: true, material: {restitution: 0}}
  - {name: below, plane: {}, position: [0, -0.13, 0], sensor: true, hidden: true}
  - {name: tray, box: {half_extents: [0.05, 0.01, 0.53]}, position: [1.2, -0.01, 0], hidden: true,
     material: {restitution: 0, friction: 0.5, rolling_resistance: 0.1}}

# A ball's id is its number, and the cue ball is 16. The balls of the rack touch, to within a nanometre.
particles:
  - &ball {position: [0.5, 0.028575, 0], color: "#f5b80c", radius: 0.028575, mass: 0.17, group: balls,
           material: {restitution: 0.95, friction: 0.05}}
  - {<<: *ball, position: [0.5494933518, 0.028575, 0.028575], color: "#1546c0"}
  - {<<: *ball, position: [0.5989867037, 0.028575, -0.05715], color: "#d8231c"}
  - {<<: *ball, position: [0.6484800555, 0.028575, -0.028575], color: "#5a2a94"}
  - {<<: *ball, position: [0.6484800555, 0.028575, 0.085725], color: "#f26a12"}
  - {<<: *ball, position: [0.6979734073, 0.028575, -0.1143], color: "#0f8040"}
  - {<<: *ball, position: [0.6979734073, 0.028575, 0.05715], color: "#7d1a20"}
  - {<<: *ball, position: [0.5989867037, 0.028575, 0], color: "#141416"}
  - {<<: *ball, position: [0.6979734073, 0.028575, 0.1143], color: "#f5b80c"}
  - {<<: *ball, position: [0.5494933518, 0.028575, -0.028575], color: "#1546c0"}
  - {<<: *ball, position: [0.5989867037, 0.028575, 0.05715], color: "#d8231c"}
  - {<<: *ball, position: [0.6484800555, 0.028575, -0.085725], color: "#5a2a94"}
  - {<<: *ball, position: [0.6484800555, 0.028575, 0.028575], color: "#f26a12"}
  - {<<: *ball, position: [0.6979734073, 0.028575, -0.05715], color: "#0f8040"}
  - {<<: *ball, position: [0.6979734073, 0.028575, 0], color: "#7d1a20"}
  - {<<: *ball, position: [-0.55, 0.028575, 0], color: "#f7f4ea", group: cue}

looks:
  background: "#0d0f14"
  models: [{asset: {file: eight-ball/table.glb}}]
  balls:
    - {particle: 1, number: "1"}
    - {particle: 2, number: "2"}
    - {particle: 3, number: "3"}
    - {particle: 4, number: "4"}
    - {particle: 5, number: "5"}
    - {particle: 6, number: "6"}
    - {particle: 7, number: "7"}
    - {particle: 8, number: "8"}
    - {particle: 9, number: "9", stripe: true}
    - {particle: 10, number: "10", stripe: true}
    - {particle: 11, number: "11", stripe: true}
    - {particle: 12, number: "12", stripe: true}
    - {particle: 13, number: "13", stripe: true}
    - {particle: 14, number: "14", stripe: true}
    - {particle: 15, number: "15", stripe: true}
    - {group: cue, texture: {file: eight-ball/cue-ball.png}}
  sounds:
    - {asset: {file: eight-ball/click.wav}, when: {event: impact, other_group: balls}, full_impulse: 0.35}
    - {asset: {file: eight-ball/cushion.wav}, when: {event: impact, collider: cushions}, full_impulse: 1, volume: 0.7}
    - {asset: {file: eight-ball/pocket.wav}, when: {event: enter, collider: below}, volume: 0.7}
