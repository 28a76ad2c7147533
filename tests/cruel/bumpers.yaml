# A closed box whose walls double the speed at every bounce.
colliders:
  - {box: {half_extents: [0.3, 0.3, 0.3]}, hollow: true, material: {restitution: 2}}
particles:
  - {count: 20, spread: [0.2, 0.2, 0.2], speed: 20, radius: 0.02}
