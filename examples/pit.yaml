# A ball pit. 800 light balls settle and fall asleep. Every five seconds a heavy one drops in and wakes
# them, four in all.
seed: 1
gravity: [0, -9.81, 0]
camera: {position: [2.6, 3.4, 5], target: [0, 0.9, 0]}
colliders:
  - {name: pit, box: {half_extents: [1, 1.6, 1]}, hollow: true, position: [0, 1.6, 0], color: "#5d6578"}
  - {name: floor, plane: {}, position: [0, -0.02, 0], color: "#3a3f4b"}
particles:
  - &balls {count: 200, position: [0, 1.6, 0], spread: [0.9, 1.5, 0.9], radius: 0.08, mass: 0.03,
            material: {restitution: 0.4, friction: 0.3, rolling_resistance: 0.02}, color: "#ff6b6b"}
  - {<<: *balls, color: "#ffd166"}
  - {<<: *balls, color: "#4cc9f0"}
  - {<<: *balls, color: "#06d6a0"}
emitters:
  - name: divers
    rate: 0.2
    particle: {count: 4, position: [0, 2.9, 0], spread: [0.6, 0, 0.6], radius: 0.22, mass: 2,
               material: {restitution: 0.2, friction: 0.3, rolling_resistance: 0.02}, color: "#d9dde6", group: divers}
