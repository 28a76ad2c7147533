# A ball exactly as wide as its slot, thrown across it.
colliders:
  - {plane: {normal: [1, 0, 0]}}
  - {plane: {normal: [1, 0, 0]}, position: [0.1, 0, 0]}
particles:
  - {position: [0.05, 0, 0], velocity: [1, 0, 2], radius: 0.05}
