# Balls that collide and never settle.
colliders:
  - {box: {half_extents: [3, 3, 3]}, hollow: true}
particles:
  - {count: 500, spread: [2.9, 2.9, 2.9], speed: 2}
