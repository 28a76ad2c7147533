# Pinball: three balls, for the highest score. pinball/rules.lua keeps the score, and pinball/make_art.py makes the
# meshes, the models and the sounds.
labels: {game: pinball}
metadata: {title: Pinball}
lobby: {min_players: 1}
script: {file: pinball/rules.lua}
tick_rate: 120
# The axes are the table's, which slopes by 6.5 degrees towards the player.
gravity: [0, -9.747, 1.111]
camera: {position: [0.02, 1.02, 0.8], target: [0.02, 0, 0.07]}
counters: [{name: player, color: "#ffd23f"}]
seats:
  - name: player
    colliders:
      - {name: left flipper, max_angular_speed: 45}
      - {name: right flipper, max_angular_speed: 45}
      - {name: plunger, max_speed: 4}
    bindings:
      - label: Left
        keys: [left, z, left shift]
        side: left
        press: {drive: {collider: left flipper, to: 55}}
        release: {drive: {collider: left flipper, to: 0, speed: 18}}
      # The plunger draws back for as long as it is held, and the further it has to go, the faster it gets.
      - label: Launch
        keys: [space, down, enter]
        press: {drive: {collider: plunger, to: 0.06, speed: 0.075}}
        release: {drive: {collider: plunger, speed: -4}}
      - label: Right
        keys: [right, m, right shift]
        side: right
        press: {drive: {collider: right flipper, to: 55}}
        release: {drive: {collider: right flipper, to: 0, speed: 18}}
colliders:
  - {name: playfield, plane: {}, hidden: true, material: {restitution: 0.2, friction: 0.12, rolling_resistance: 0.002}}
  - {name: glass, plane: {}, position: [0, 0.032, 0], hidden: true, material: {restitution: 0.2}}
  - {name: walls, mesh: {file: pinball/walls.obj, smooth: 32}, hidden: true, material: {restitution: 0.45}}
  - {name: rubbers, mesh: {file: pinball/rubbers.obj, smooth: 32}, hidden: true,
     material: {restitution: 0.7, friction: 0.1}}

  # Parts, which the ball pushes as they push it.
  - &flipper
    name: left flipper
    mesh: {file: pinball/flipper.obj, smooth: 32}
    position: [-0.086, 0, 0.37]
    rotation: [0, -30, 0]
    hinge: {axis: [0, 1, 0], inertia: 0.00008, limits: [0, 55], motor: {max_force: 0.7}}
    material: {restitution: 0.35, friction: 0.15}
    group: flippers
    hidden: true
  - <<: *flipper
    name: right flipper
    position: [0.086, 0, 0.37]
    rotation: [0, 210, 0]
    hinge: {axis: [0, -1, 0], inertia: 0.00008, limits: [0, 55], motor: {max_force: 0.7}}
  - name: plunger
    box: {half_extents: [0.015, 0.016, 0.008]}
    position: [0.254, 0.016, 0.41]
    slider: {axis: [0, 0, 1], mass: 0.08, limits: [0, 0.06], motor: {max_force: 12}}
    material: {restitution: 0.1}
    hidden: true
  # The spinner hangs across its lane, and its weight brings it upright again.
  - name: spinner
    box: {half_extents: [0.018, 0.011, 0.001]}
    position: [-0.209, 0.029, -0.17]
    hinge: {axis: [1, 0, 0], inertia: 3e-7, damping: 5e-7, mass: 0.005, center_of_mass: [0, -0.001, 0]}
    material: {restitution: 0.3}
    hidden: true
  # A gate is a flap on a spring, which a limit keeps from opening backwards. Both open towards the top.
  - &gate
    name: right gate
    box: {half_extents: [0.02, 0.016, 0.001]}
    position: [0.2, 0.016, -0.421]
    rotation: [0, 40, 0]
    pivot: [0.02, 0, 0]
    hinge: {axis: [0, -1, 0], inertia: 1e-6, limits: [0, 80], stiffness: 0.0004, rest: -20, damping: 0.00002}
    material: {restitution: 0.25}
    hidden: true
  - <<: *gate
    name: left gate
    position: [-0.161, 0.016, -0.412]
    rotation: [0, 142, 0]
    hinge: {axis: [0, 1, 0], inertia: 1e-6, limits: [0, 80], stiffness: 0.0004, rest: -20, damping: 0.00002}

  # A kick adds its speed to every bounce.
  - &bumper {name: bumper 1, cylinder: {radius: 0.026, half_height: 0.016}, position: [-0.068, 0.016, -0.275],
             material: {restitution: 0.5, kick: 0.95}, group: bumpers, hidden: true}
  - {<<: *bumper, name: bumper 2, position: [0.068, 0.016, -0.275]}
  - {<<: *bumper, name: bumper 3, position: [0, 0.016, -0.175]}
  - &sling {name: sling 1, box: {half_extents: [0.046, 0.016, 0.002]}, position: [-0.1162, 0.016, 0.2393],
            rotation: [0, -67.4, 0], material: {restitution: 0.5, kick: 0.7}, group: slings, hidden: true}
  - {<<: *sling, name: sling 2, position: [0.1162, 0.016, 0.2393], rotation: [0, 67.4, 0]}

  # The script lowers a target that is hit.
  - &target {name: target 1, box: {half_extents: [0.0135, 0.016, 0.003]}, position: [0.1255, 0.016, -0.0755],
             rotation: [0, -45, 0], material: {restitution: 0.4}, group: targets, hidden: true}
  - {<<: *target, name: target 2, position: [0.1455, 0.016, -0.0555]}
  - {<<: *target, name: target 3, position: [0.1655, 0.016, -0.0355]}
  - {<<: *target, name: target 4, position: [0.1855, 0.016, -0.0155]}
  - {<<: *target, name: target 5, position: [0.2055, 0.016, 0.0045]}

  - &switch {name: lane 1, sphere: {radius: 0.004}, position: [-0.05, 0.0135, -0.39], group: lanes, sensor: true,
             hidden: true}
  - {<<: *switch, name: lane 2, position: [0, 0.0135, -0.39]}
  - {<<: *switch, name: lane 3, position: [0.05, 0.0135, -0.39]}
  - {<<: *switch, name: inlane 1, position: [-0.169, 0.0135, 0.23], group: inlanes}
  - {<<: *switch, name: inlane 2, position: [0.169, 0.0135, 0.23], group: inlanes}
  - {name: drain, box: {half_extents: [0.225, 0.016, 0.01]}, position: [-0.005, 0.016, 0.5], sensor: true, absorb: true,
     hidden: true}

  # Lamps wait under the playfield, until the script raises them.
  - &lamp {name: lane 1 lamp, cylinder: {radius: 0.011, half_height: 0.0001}, position: [-0.05, -0.002, -0.39],
           color: "#7dffea", group: lamps}
  - {<<: *lamp, name: lane 2 lamp, position: [0, -0.002, -0.39]}
  - {<<: *lamp, name: lane 3 lamp, position: [0.05, -0.002, -0.39]}
  - {<<: *lamp, name: times 2 lamp, position: [-0.054, -0.002, 0.2], color: "#fff06a"}
  - {<<: *lamp, name: times 3 lamp, position: [-0.018, -0.002, 0.21], color: "#fff06a"}
  - {<<: *lamp, name: times 4 lamp, position: [0.018, -0.002, 0.21], color: "#fff06a"}
  - {<<: *lamp, name: times 5 lamp, position: [0.054, -0.002, 0.2], color: "#fff06a"}
  - {<<: *lamp, name: save lamp, position: [0, -0.002, 0.3], color: "#7dff8a"}
  - &flash {<<: *lamp, name: bumper 1 lamp, cylinder: {radius: 0.043, half_height: 0.0001},
            position: [-0.068, -0.002, -0.275], color: "#fffbe0"}
  - {<<: *flash, name: bumper 2 lamp, position: [0.068, -0.002, -0.275]}
  - {<<: *flash, name: bumper 3 lamp, position: [0, -0.002, -0.175]}
pairs:
  - {groups: [balls, lamps], response: pass}
looks:
  background: "#0b0a1a"
  models:
    - {asset: {file: pinball/table.glb}}
    - {asset: {file: pinball/flipper.glb}, collider: left flipper}
    - {asset: {file: pinball/flipper.glb}, collider: right flipper}
    - {asset: {file: pinball/plunger.glb}, collider: plunger}
    - {asset: {file: pinball/spinner.glb}, collider: spinner}
    - {asset: {file: pinball/gate.glb}, collider: left gate}
    - {asset: {file: pinball/gate.glb}, collider: right gate}
    - {asset: {file: pinball/bumper.glb}, collider: bumper 1}
    - {asset: {file: pinball/bumper.glb}, collider: bumper 2}
    - {asset: {file: pinball/bumper.glb}, collider: bumper 3}
    - {asset: {file: pinball/target.glb}, collider: target 1}
    - {asset: {file: pinball/target.glb}, collider: target 2}
    - {asset: {file: pinball/target.glb}, collider: target 3}
    - {asset: {file: pinball/target.glb}, collider: target 4}
    - {asset: {file: pinball/target.glb}, collider: target 5}
  sounds:
    - {asset: {file: pinball/bell.wav}, when: {event: impact, other_group: bumpers}, volume: 0.6}
    - {asset: {file: pinball/thump.wav}, when: {event: impact, other_group: slings}}
    - {asset: {file: pinball/thump.wav}, when: {event: impact, other_group: targets}}
    - {asset: {file: pinball/blip.wav}, when: {event: enter, other_group: lanes}, volume: 0.5}
    - {asset: {file: pinball/blip.wav}, when: {event: enter, other_group: inlanes}, volume: 0.3}
    - {asset: {file: pinball/blip.wav}, when: {event: impact, collider: spinner}, volume: 0.3}
    - {asset: {file: pinball/drain.wav}, when: {event: enter, collider: drain}, volume: 0.6}
    - {asset: {file: pinball/knock.wav}, when: {event: impact, min_impulse: 0.01}, full_impulse: 0.2}
