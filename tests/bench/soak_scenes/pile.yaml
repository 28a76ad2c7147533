# A pile that sleeps, until a script drops balls on it.
gravity: [0, -9.81, 0]
colliders:
  - {box: {half_extents: [0.5, 1.5, 0.5]}, hollow: true}
particles:
  - {count: 100, spread: [0.4, 1.4, 0.4], radius: 0.08, material: {restitution: 0.3, friction: 0.4, rolling_resistance: 0.05}}
