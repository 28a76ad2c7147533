# Mini-golf for one to four, over four holes. golf/rules.lua keeps the turns and the card, and golf/make_art.py makes
# the meshes, the models and the sounds.
labels: {game: golf}
metadata: {title: Mini-golf}
lobby: {min_players: 4, min_to_continue: 1, early_start: true, lock_seats: true}
script: {file: golf/rules.lua}
gravity: [0, -9.81, 0]
camera: {position: [4.2, 2.9, 3.9], target: [4.9, 0, 0]}
counters:
  - {name: red, color: "#ff4d4d"}
  - {name: blue, color: "#4da3ff"}
  - {name: yellow, color: "#ffd83d"}
  - {name: white, color: "#ffffff"}
seats:
  - &seat
    name: red
    strikes: [&putt {group: red, max_impulse: 0.25, rate: 4, at_rest: true, plane: [0, 1, 0], preview: 0.6}]
    rights: {strike: false}
    help: Pull back and let go to putt. The fewest strokes win.
  - {<<: *seat, name: blue, strikes: [{<<: *putt, group: blue}]}
  - {<<: *seat, name: yellow, strikes: [{<<: *putt, group: yellow}]}
  - {<<: *seat, name: white, strikes: [{<<: *putt, group: white}]}
# Nobody's ball is in another's way.
pairs:
  - {groups: [red, blue], response: pass}
  - {groups: [red, yellow], response: pass}
  - {groups: [red, white], response: pass}
  - {groups: [blue, yellow], response: pass}
  - {groups: [blue, white], response: pass}
  - {groups: [yellow, white], response: pass}
colliders:
  - {name: lawn, plane: {}, position: [0, -0.14, 0], hidden: true,
     material: {restitution: 0.2, friction: 0.8, rolling_resistance: 0.5}}

  # The horseshoe. A cup is a hole in the felt's mesh, and its sensor lies at the bottom.
  - &felt {name: felt 1, mesh: {file: golf/felt-1.obj, smooth: 30}, position: [0, 0, 0], hidden: true, group: felt,
           material: {restitution: 0.25, friction: 0.5, rolling_resistance: 0.078, spinning_resistance: 0.15}}
  - &rails {name: rails 1, mesh: {file: golf/rails-1.obj, smooth: 30}, position: [0, 0, 0], hidden: true, group: wood,
            material: {restitution: 0.85}}
  - &cup {name: cup 1, cylinder: {radius: 0.07, half_height: 0.005}, position: [0.72, -0.105, 0.9], sensor: true,
          hidden: true, group: cups}

  # The loop. A ball that stops in a hole's `relief` is moved clear, for nothing.
  - {<<: *felt, name: felt 2, mesh: {file: golf/felt-2.obj, smooth: 30}, position: [3.2, 0, 0]}
  - {<<: *rails, name: rails 2, mesh: {file: golf/rails-2.obj, smooth: 30}, position: [3.2, 0, 0]}
  - {<<: *cup, name: cup 2, position: [3.42, -0.105, -1.2]}
  - {name: loop, mesh: {file: golf/loop.obj, smooth: 30}, position: [3.2, 0, 0], hidden: true,
     material: {restitution: 0.3, friction: 0.15, rolling_resistance: 0.015, spinning_resistance: 0.1}}
  - &relief {name: relief 2, box: {half_extents: [0.2, 0.3, 0.3]}, position: [3.2, 0.25, 0], sensor: true, hidden: true}

  # The windmill, whose sails pass in front of its door.
  - {<<: *felt, name: felt 3, mesh: {file: golf/felt-3.obj, smooth: 30}, position: [6.4, 0, 0]}
  - {<<: *rails, name: rails 3, mesh: {file: golf/rails-3.obj, smooth: 30}, position: [6.4, 0, 0]}
  - {<<: *cup, name: cup 3, position: [6.22, -0.105, -1.2]}
  - {name: mill, mesh: {file: golf/mill.obj}, position: [6.4, 0, 0], hidden: true, group: wood,
     material: {restitution: 0.7}}
  - &sails {name: sails, box: {half_extents: [0.08, 0.58, 0.008]}, position: [6.4, 0.6, 0.31], rotation: [0, 0, 30],
            angular_velocity: [0, 0, 1.1], hidden: true, group: wood, material: {restitution: 0.6}}
  - {<<: *sails, name: cross sails, rotation: [0, 0, 120]}
  - {<<: *relief, name: relief 3, box: {half_extents: [0.4, 0.3, 0.28]}, position: [6.4, 0.25, 0.06]}

  # The island.
  - {<<: *felt, name: felt 4, mesh: {file: golf/felt-4.obj, smooth: 30}, position: [9.6, 0, 0]}
  - {<<: *rails, name: rails 4, mesh: {file: golf/rails-4.obj, smooth: 30}, position: [9.6, 0, 0]}
  - {<<: *cup, name: cup 4, position: [9.6, -0.075, -1]}
  - {name: water, cylinder: {radius: 1.25, half_height: 0.005}, position: [9.6, -0.135, -0.55], sensor: true,
     absorb: true, hidden: true}
looks:
  background: "#a8d8f0"
  balls: [{texture: {file: golf/ball.png}}]
  models:
    - {asset: {file: golf/garden.glb}}
    - {asset: {file: golf/hole-1.glb}, collider: felt 1}
    - {asset: {file: golf/hole-2.glb}, collider: felt 2}
    - {asset: {file: golf/hole-3.glb}, collider: felt 3}
    - {asset: {file: golf/hole-4.glb}, collider: felt 4}
    - {asset: {file: golf/sails.glb}, collider: sails}
    - {asset: &tree {file: golf/tree.glb}, position: [-1.9, -0.14, -1.2]}
    - {asset: *tree, position: [-2.5, -0.14, 0.3], rotation: [0, 100, 0], scale: [0.8, 0.8, 0.8]}
    - {asset: *tree, position: [-0.5, -0.14, -2.4], rotation: [0, 200, 0], scale: [1.1, 1.1, 1.1]}
    - {asset: *tree, position: [1.7, -0.14, -1.7], rotation: [0, 40, 0]}
    - {asset: *tree, position: [2.8, -0.14, -2.9], rotation: [0, 300, 0], scale: [1.2, 1.2, 1.2]}
    - {asset: *tree, position: [4.9, -0.14, -2.3], rotation: [0, 160, 0]}
    - {asset: *tree, position: [7.5, -0.14, -2.4], rotation: [0, 250, 0], scale: [1.1, 1.1, 1.1]}
    - {asset: *tree, position: [10.3, -0.14, -2.6], rotation: [0, 70, 0]}
    - {asset: *tree, position: [11.6, -0.14, -1], rotation: [0, 130, 0], scale: [0.9, 0.9, 0.9]}
    - {asset: &bush {file: golf/bush.glb}, position: [-1.5, -0.14, 0.9]}
    - {asset: *bush, position: [0, -0.14, -0.45], scale: [0.6, 0.9, 0.6]}
    - {asset: *bush, position: [1.75, -0.14, 0.1], rotation: [0, 80, 0]}
    - {asset: *bush, position: [2.45, -0.14, -0.3], rotation: [0, 170, 0], scale: [0.8, 0.8, 0.8]}
    - {asset: *bush, position: [4.6, -0.14, -0.7], rotation: [0, 230, 0]}
    - {asset: *bush, position: [5.5, -0.14, 0.1], rotation: [0, 20, 0], scale: [0.8, 0.8, 0.8]}
    - {asset: *bush, position: [7.3, -0.14, 0.3], rotation: [0, 300, 0]}
    - {asset: *bush, position: [8.5, -0.14, 0.8], rotation: [0, 120, 0], scale: [0.8, 0.8, 0.8]}
    - {asset: *bush, position: [10.8, -0.14, 0.7], rotation: [0, 200, 0]}
  sounds:
    - {asset: {file: golf/cup.wav}, when: {event: enter, other_group: cups}}
    - {asset: {file: golf/splash.wav}, when: {event: enter, collider: water}}
    - {asset: {file: golf/knock.wav}, when: {event: impact, other_group: wood}, full_impulse: 0.2}
    - {asset: {file: golf/thud.wav}, when: {event: impact, min_impulse: 0.01}, full_impulse: 0.15}
