# Balls inside a tube of triangles.
colliders:
  - {mesh: {file: ../../../examples/knot.obj}, position: [0, 6, 0]}
particles:
  - {count: 300, spread: [0.5, 0.5, 0.5], speed: 3}
pairs:
  - {groups: [default, default], response: pass}
