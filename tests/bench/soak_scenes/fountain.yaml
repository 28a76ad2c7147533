# New ids without end, and a sensor that counts them.
gravity: [0, -9.81, 0]
colliders:
  - {plane: {}, position: [0, -1, 0], material: {restitution: 0.8}}
  - {sphere: {radius: 1}, position: [0, 2, 0], sensor: true}
emitters:
  - {rate: 60, cone: 30, particle: {spread: [0.3, 0, 0.3], speed: 6, lifetime: 3}}
