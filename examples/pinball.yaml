# A pinball table. The plunger fires a ball every two seconds, and the sensors keep the score, which
# "carom info demo" shows. To raise the left flipper, and drop it again:
#   carom drive-collider demo left --to-rotation 0,30,0 --seconds 0.05
#   carom drive-collider demo left --to-rotation 0,-30,0 --seconds 0.1
# The right one rests at 0,210,0 and is raised to 0,150,0.
seed: 1
# The balls stay in the table's plane, and feel the pull of a slope of 6.5 degrees.
plane_lock: [0, 1, 0]
gravity: [0, 0, 1.11]
max_speed: 3
camera: {position: [0, 1.25, 0.95], target: [0, 0, 0.05]}
emitters:
  - name: plunger
    rate: 0.5
    direction: [0, 0, -1]
    particle: {position: [0.242, 0.015, 0.45], spread: [0.003, 0, 0.03], speed: 1.9, radius: 0.0135,
               mass: 0.08, material: {restitution: 0.6}, color: "#d9dde6", group: balls}
colliders:
  - {name: playfield, box: {half_extents: [0.28, 0.01, 0.58]}, position: [0, -0.01, 0], color: "#22305c"}
  - name: arch
    mesh:
      vertices: [[0.26, 0, -0.3], [0.26, 0.03, -0.3], [0.247, 0, -0.38], [0.247, 0.03, -0.38],
                 [0.21, 0, -0.453], [0.21, 0.03, -0.453], [0.153, 0, -0.51], [0.153, 0.03, -0.51],
                 [0.08, 0, -0.547], [0.08, 0.03, -0.547], [0, 0, -0.56], [0, 0.03, -0.56],
                 [-0.08, 0, -0.547], [-0.08, 0.03, -0.547], [-0.153, 0, -0.51], [-0.153, 0.03, -0.51],
                 [-0.21, 0, -0.453], [-0.21, 0.03, -0.453], [-0.247, 0, -0.38], [-0.247, 0.03, -0.38],
                 [-0.26, 0, -0.3], [-0.26, 0.03, -0.3]]
      triangles: [[0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 5], [4, 5, 6], [5, 6, 7],
                  [6, 7, 8], [7, 8, 9], [8, 9, 10], [9, 10, 11], [10, 11, 12], [11, 12, 13],
                  [12, 13, 14], [13, 14, 15], [14, 15, 16], [15, 16, 17], [16, 17, 18], [17, 18, 19],
                  [18, 19, 20], [19, 20, 21]]
    color: "#8d95a8"
  - &wall {box: {half_extents: [0.01, 0.015, 0.44]}, position: [-0.27, 0.015, 0.14], color: "#8d95a8"}
  - {<<: *wall, position: [0.27, 0.015, 0.14]}
  - {<<: *wall, name: lane, box: {half_extents: [0.004, 0.015, 0.41]}, position: [0.22, 0.015, 0.17]}
  # These two lead down to the flippers.
  - {<<: *wall, box: {half_extents: [0.09, 0.015, 0.008]}, position: [-0.19, 0.015, 0.353],
     rotation: [0, -30, 0]}
  - {<<: *wall, box: {half_extents: [0.09, 0.015, 0.008]}, position: [0.146, 0.015, 0.353],
     rotation: [0, 30, 0]}
  # A collider turns about its position, so a flipper is a mesh with its pivot at the origin.
  - &flipper
    name: left
    mesh:
      vertices: [[0, 0, -0.008], [0, 0, 0.008], [0.08, 0, 0],
                 [0, 0.03, -0.008], [0, 0.03, 0.008], [0.08, 0.03, 0]]
      triangles: [[0, 1, 2], [3, 4, 5], [0, 1, 3], [1, 3, 4], [1, 2, 4], [2, 4, 5], [2, 0, 5], [0, 5, 3]]
    position: [-0.112, 0, 0.4]
    rotation: [0, -30, 0]
    color: "#ffd166"
    group: flippers
  - {<<: *flipper, name: right, position: [0.068, 0, 0.4], rotation: [0, 210, 0]}
  - &bumper {cylinder: {radius: 0.032, half_height: 0.015}, position: [-0.1, 0.015, -0.28], color: "#e0525a",
             material: {restitution: 1.5}, group: bumpers}
  - {<<: *bumper, position: [0.06, 0.015, -0.28]}
  - {<<: *bumper, position: [-0.02, 0.015, -0.15]}
  - {<<: *bumper, position: [-0.17, 0.015, 0.17]}
  - {<<: *bumper, position: [0.126, 0.015, 0.17]}
  # Turns a ball that comes down the left wall towards the bumpers.
  - {<<: *wall, box: {half_extents: [0.04, 0.015, 0.006]}, position: [-0.24, 0.015, -0.12],
     rotation: [0, -40, 0]}
  - {name: spinner, box: {half_extents: [0.05, 0.015, 0.005]}, position: [-0.02, 0.015, 0.06],
     angular_velocity: [0, 6, 0], color: "#4cc9f0"}
  - {name: bonus, cylinder: {radius: 0.025, half_height: 0.015}, position: [-0.02, 0.015, -0.27],
     sensor: true, color: "#06d6a0"}
  - {name: drain, box: {half_extents: [0.26, 0.015, 0.02]}, position: [0, 0.015, 0.56], sensor: true,
     absorb: true, color: "#08080a"}
