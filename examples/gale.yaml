# The wind blows every ball towards the red bumper, which fires it back upwind through the obstacles.
# Try the wind and drag sliders.
seed: 1
wind: [9, 0, 0]
drag: 0.7
camera: {position: [-9, 8, 22], target: [0, -0.5, 0]}
colliders:
  - {name: tunnel, box: {half_extents: [12, 4, 4]}, hollow: true, material: {restitution: 0.3},
     color: "#5d6578"}
  - {name: bumper, box: {half_extents: [0.2, 4, 4]}, position: [11.7, 0, 0], material: {restitution: 2.6},
     color: "#e0525a"}
  - {sphere: {radius: 1.7}, position: [-4, 0.5, 0], material: {restitution: 0.35}, color: "#d9dde6"}
  - {capsule: {radius: 0.7, half_height: 2.8}, position: [0.5, 0, -1.2], rotation: [25, 0, 0],
     material: {restitution: 0.35}, color: "#d9dde6"}
  - {box: {half_extents: [1, 1, 1]}, position: [3, -1.2, 1.6], rotation: [0, 45, 35],
     material: {restitution: 0.35}, color: "#d9dde6"}
  - {name: floor, plane: {}, position: [0, -4.2, 0], color: "#3a3f4b"}
particles:
  - {count: 1200, position: [-10, 0, 0], spread: [1.5, 3.5, 3.5], speed: 2, radius: 0.09, group: leaves}
pairs:
  - {groups: [leaves, leaves], response: pass}
