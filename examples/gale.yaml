# The wind blows every ball into the red bumper, which fires it back upwind through the obstacles.
# Try the wind and drag sliders.
seed: 1
wind: [13, 0, 0]
drag: 0.5
camera: {position: [-7, 6, 19], target: [-0.5, -0.5, 0]}
colliders:
  - name: tunnel
    box: {half_extents: [10, 4, 4]}
    hollow: true
    material: {restitution: 0.3}
    color: "#5d6578"
  - name: bumper  # A shallow dish, which throws the balls across the tunnel.
    mesh:
      vertices: [[0.7, 0, 0], [0, -4, -4], [0, 4, -4], [0, 4, 4], [0, -4, 4]]
      triangles: [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]]
    position: [9.2, 0, 0]
    material: {restitution: 2.3}
    color: "#e0525a"
  - {sphere: {radius: 1.5}, position: [-4, 0.5, 0], material: {restitution: 0.35}, color: "#d9dde6"}
  - {capsule: {radius: 0.6, half_height: 2.6}, position: [-0.5, 0, -1.5], rotation: [25, 0, 0],
     material: {restitution: 0.35}, color: "#d9dde6"}
  - {box: {half_extents: [0.9, 0.9, 0.9]}, position: [2, -1.5, 1.6], rotation: [0, 45, 35],
     material: {restitution: 0.35}, color: "#d9dde6"}
  - {name: floor, plane: {}, position: [0, -4.2, 0], color: "#3a3f4b"}
particles:
  - {count: 800, position: [-8, 0, 0], spread: [1.5, 3.5, 3.5], speed: 6, radius: 0.09, group: leaves}
pairs:
  - {groups: [leaves, leaves], response: pass}
