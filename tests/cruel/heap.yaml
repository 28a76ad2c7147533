# Ten thousand balls at one point.
gravity: [0, -9.81, 0]
colliders:
  - {plane: {normal: [0, 1, 0]}}
particles:
  - {count: 10000, position: [0, 1, 0], radius: 0.05}
