# A small scene with what the examples lack. commands.json acts on it.
gravity: [0, -10, 0]
metadata: {title: Playground}
colliders:
  - {name: tub, box: {half_extents: [0.3, 1, 0.3]}, hollow: true, position: [0, 1, 0],
     material: {restitution: 0.1, friction: 0.5, rolling_resistance: 0.05}}
  - {name: paddle, capsule: {radius: 0.02, half_height: 0.1}, position: [0.2, 0.15, 0.2]}
  - {name: gate, sphere: {radius: 0.2}, position: [0, 0.6, 0], sensor: true}
  - {name: bowl, cylinder: {radius: 0.5, half_height: 0.3}, hollow: true, position: [3, 0, 0], rotation: [90, 0, 0]}
  - {name: paper, group: glue, position: [6, 0, 0], scale: [2, 1, 2],
     mesh: {vertices: [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0.2, 1]], triangles: [[0, 1, 2], [1, 2, 3]]}}
particles:
  - &clay {position: [0, 0.05, 0], radius: 0.05, material: {restitution: 0, friction: 0.4}}
  - {<<: *clay, position: [0, 0.15, 0]}
  - {<<: *clay, position: [3, -0.45, 0], velocity: [1, 0, 0]}
  - {position: [6.5, 0.06, 0.5], radius: 0.05, group: fly, spin: [1, 2, 3]}
  - {position: [0, 0.87, 0], velocity: [0, -3, 0], radius: 0.05, group: drop}
pairs:
  - {groups: [fly, glue], response: stick}
emitters:
  - {name: tap, rate: 9, cone: 20, particle: {position: [0, 1.5, 0], radius: 0.02, speed: 1, lifetime: 0.2}}
seats:
  - name: one
    colliders: [{name: paddle, max_speed: 4, max_angular_speed: 9, region: {min: [-1, 0, -1], max: [1, 1, 1]}}]
    spawns: [{particle: {position: [0, 1.2, 0], radius: 0.03}, max_speed: 5}]
    strikes: [{max_impulse: 2}]
    places: [{group: fly}]
    steers: [{max_force: 3, max_torque: 0.1, plane: [0, 1, 0]}]
    messages: {}
    bindings: [{label: Roll, keys: [w, a, s, d], stick: {}}, {label: Hail, keys: [space], press: {message: hail}}]
counters:
  - {name: score}
rules:
  - {when: {event: enter, collider: gate}, add: {counter: score}, respawn: {after: 0.05, position: [0, 1, 0]}}
  - {when: {event: impact, group: drop}, remove: {after: 0.1}}
  - {when: {counter: score, reaches: 3}, end_round: {winner: one, restart_after: 0.05}}
looks: {background: "#102030", balls: [{group: fly, number: "9", stripe: true}]}
script:
  source: |
    function on_start() state.seen = {} carom.after(9, "late") end
    function on_event(event) state.seen[event.type] = event.time end
    function on_timer(name) print(name) end
