# Three swarms race through a knotted tube, and slowly mix. The tube is a mesh from a file.
seed: 1
camera: {position: [5, 4, 18], target: [0, -0.6, 0]}
colliders:
  - {name: knot, mesh: {file: knot.obj}, color: "#6b7385"}
  - {name: floor, plane: {}, position: [0, -7.6, 0], color: "#3a3f4b"}
particles:
  - {count: 500, position: [0, -6, 0], velocity: [2.8, 0, 2.8], spread: [0.5, 0.5, 0.5], speed: 2,
     radius: 0.08, color: "#ff6b6b", group: swarm}
  - {count: 500, position: [-5.2, 3, 0], velocity: [-1.4, -2.4, 2.8], spread: [0.5, 0.5, 0.5], speed: 2,
     radius: 0.08, color: "#ffd166", group: swarm}
  - {count: 500, position: [5.2, 3, 0], velocity: [-1.4, 2.4, 2.8], spread: [0.5, 0.5, 0.5], speed: 2,
     radius: 0.08, color: "#4cc9f0", group: swarm}
pairs:
  - {groups: [swarm, swarm], response: pass}
