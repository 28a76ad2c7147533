# The top speed in a room of two centimetres.
colliders:
  - {box: {half_extents: [0.01, 0.01, 0.01]}, hollow: true}
particles:
  - {count: 20, spread: [0.008, 0.008, 0.008], speed: 1000000, radius: 0.001}
