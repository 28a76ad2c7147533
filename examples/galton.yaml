# A Galton board. 300 balls fall through ten rows of pegs, and pile up in a bell curve.
# "carom info demo" shows how many are inside each bin.
seed: 1
gravity: [0, -9.81, 0]
# Without drag, the sideways speed that the first pegs give would carry most balls to the outer bins.
drag: 4
plane_lock: [0, 0, 1]
camera: {position: [0.8, 3, 8], target: [0, 2.5, 0]}
emitters:
  - name: hopper
    rate: 6
    particle: {count: 300, position: [0, 4.9, 0], spread: [0.03, 0, 0], radius: 0.04, color: "#ffd166",
               material: {restitution: 0.5, friction: 0.1}, group: balls}
colliders:
  - {name: case, box: {half_extents: [1.66, 2.6, 0.1]}, hollow: true, position: [0, 2.6, 0], color: "#5d6578"}
  - &wall {box: {half_extents: [0.01, 1.05, 0.1]}, position: [-1.65, 1.05, 0], color: "#8d95a8"}
  - {<<: *wall, position: [-1.35, 1.05, 0]}
  - {<<: *wall, position: [-1.05, 1.05, 0]}
  - {<<: *wall, position: [-0.75, 1.05, 0]}
  - {<<: *wall, position: [-0.45, 1.05, 0]}
  - {<<: *wall, position: [-0.15, 1.05, 0]}
  - {<<: *wall, position: [0.15, 1.05, 0]}
  - {<<: *wall, position: [0.45, 1.05, 0]}
  - {<<: *wall, position: [0.75, 1.05, 0]}
  - {<<: *wall, position: [1.05, 1.05, 0]}
  - {<<: *wall, position: [1.35, 1.05, 0]}
  - {<<: *wall, position: [1.65, 1.05, 0]}
  - &bin {name: bin0, box: {half_extents: [0.14, 1, 0.05]}, position: [-1.5, 1, 0], sensor: true, group: bins}
  - {<<: *bin, name: bin1, position: [-1.2, 1, 0]}
  - {<<: *bin, name: bin2, position: [-0.9, 1, 0]}
  - {<<: *bin, name: bin3, position: [-0.6, 1, 0]}
  - {<<: *bin, name: bin4, position: [-0.3, 1, 0]}
  - {<<: *bin, name: bin5, position: [0, 1, 0]}
  - {<<: *bin, name: bin6, position: [0.3, 1, 0]}
  - {<<: *bin, name: bin7, position: [0.6, 1, 0]}
  - {<<: *bin, name: bin8, position: [0.9, 1, 0]}
  - {<<: *bin, name: bin9, position: [1.2, 1, 0]}
  - {<<: *bin, name: bin10, position: [1.5, 1, 0]}
  - &peg {cylinder: {radius: 0.03, half_height: 0.1}, position: [0, 4.6, 0], rotation: [90, 0, 0],
          color: "#d9dde6", group: pegs}
  - {<<: *peg, position: [-0.15, 4.34, 0]}
  - {<<: *peg, position: [0.15, 4.34, 0]}
  - {<<: *peg, position: [-0.3, 4.08, 0]}
  - {<<: *peg, position: [0, 4.08, 0]}
  - {<<: *peg, position: [0.3, 4.08, 0]}
  - {<<: *peg, position: [-0.45, 3.82, 0]}
  - {<<: *peg, position: [-0.15, 3.82, 0]}
  - {<<: *peg, position: [0.15, 3.82, 0]}
  - {<<: *peg, position: [0.45, 3.82, 0]}
  - {<<: *peg, position: [-0.6, 3.56, 0]}
  - {<<: *peg, position: [-0.3, 3.56, 0]}
  - {<<: *peg, position: [0, 3.56, 0]}
  - {<<: *peg, position: [0.3, 3.56, 0]}
  - {<<: *peg, position: [0.6, 3.56, 0]}
  - {<<: *peg, position: [-0.75, 3.3, 0]}
  - {<<: *peg, position: [-0.45, 3.3, 0]}
  - {<<: *peg, position: [-0.15, 3.3, 0]}
  - {<<: *peg, position: [0.15, 3.3, 0]}
  - {<<: *peg, position: [0.45, 3.3, 0]}
  - {<<: *peg, position: [0.75, 3.3, 0]}
  - {<<: *peg, position: [-0.9, 3.04, 0]}
  - {<<: *peg, position: [-0.6, 3.04, 0]}
  - {<<: *peg, position: [-0.3, 3.04, 0]}
  - {<<: *peg, position: [0, 3.04, 0]}
  - {<<: *peg, position: [0.3, 3.04, 0]}
  - {<<: *peg, position: [0.6, 3.04, 0]}
  - {<<: *peg, position: [0.9, 3.04, 0]}
  - {<<: *peg, position: [-1.05, 2.78, 0]}
  - {<<: *peg, position: [-0.75, 2.78, 0]}
  - {<<: *peg, position: [-0.45, 2.78, 0]}
  - {<<: *peg, position: [-0.15, 2.78, 0]}
  - {<<: *peg, position: [0.15, 2.78, 0]}
  - {<<: *peg, position: [0.45, 2.78, 0]}
  - {<<: *peg, position: [0.75, 2.78, 0]}
  - {<<: *peg, position: [1.05, 2.78, 0]}
  - {<<: *peg, position: [-1.2, 2.52, 0]}
  - {<<: *peg, position: [-0.9, 2.52, 0]}
  - {<<: *peg, position: [-0.6, 2.52, 0]}
  - {<<: *peg, position: [-0.3, 2.52, 0]}
  - {<<: *peg, position: [0, 2.52, 0]}
  - {<<: *peg, position: [0.3, 2.52, 0]}
  - {<<: *peg, position: [0.6, 2.52, 0]}
  - {<<: *peg, position: [0.9, 2.52, 0]}
  - {<<: *peg, position: [1.2, 2.52, 0]}
  - {<<: *peg, position: [-1.35, 2.26, 0]}
  - {<<: *peg, position: [-1.05, 2.26, 0]}
  - {<<: *peg, position: [-0.75, 2.26, 0]}
  - {<<: *peg, position: [-0.45, 2.26, 0]}
  - {<<: *peg, position: [-0.15, 2.26, 0]}
  - {<<: *peg, position: [0.15, 2.26, 0]}
  - {<<: *peg, position: [0.45, 2.26, 0]}
  - {<<: *peg, position: [0.75, 2.26, 0]}
  - {<<: *peg, position: [1.05, 2.26, 0]}
  - {<<: *peg, position: [1.35, 2.26, 0]}
