# Riders in a globe of death. With restitution 0 they never bounce, and with no friction they never
# stop: each slides around the inside of the sphere for good.
seed: 1
gravity: [0, -9.81, 0]
camera: {position: [4.5, 5, 13.5], target: [0, -0.3, 0]}
colliders:
  - {name: globe, sphere: {radius: 5}, hollow: true, material: {restitution: 0}, color: "#5d6578"}
  - {name: stand, cylinder: {radius: 2.2, half_height: 0.2}, position: [0, -5.25, 0], color: "#8d95a8"}
  - {name: floor, plane: {}, position: [0, -5.45, 0], color: "#3a3f4b"}
particles:
  # Fast enough to loop overhead.
  - {count: 24, position: [0, -4.7, 0], velocity: [18.5, 0, 0], spread: [0.1, 0.1, 0.1], speed: 3,
     radius: 0.16, color: "#ff6b6b", group: riders}
  # Around the equator, dipping and rising.
  - {count: 24, position: [4.7, 0, 0], velocity: [0, 0, 11], spread: [0.1, 0.1, 0.1], speed: 3,
     radius: 0.16, color: "#ffd166", group: riders}
  # Rosettes in the bottom of the bowl.
  - {count: 24, position: [-4.3, -1.9, 0], velocity: [0, 0, 3.5], spread: [0.1, 0.1, 0.1], speed: 2,
     radius: 0.16, color: "#4cc9f0", group: riders}
pairs:
  - {groups: [riders, riders], response: pass}
