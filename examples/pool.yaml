# A break on a nine-foot table. The balls slide, roll and stop, and the pockets count what they swallow.
# Press R in the viewer to see it again, or play on. This strikes the cue ball low, for backspin:
#   carom impulse demo 1 0.5,0,0 --offset 0,-0.014,0
gravity: [0, -9.81, 0]
camera: {position: [-1.1, 1.9, 2.3], target: [0, -0.15, 0]}
colliders:
  - {name: bed, box: {half_extents: [1.39, 0.05, 0.755]}, position: [0, -0.05, 0], color: "#1d7a4a",
     material: {restitution: 0.5, friction: 0.2, rolling_resistance: 0.015}}
  - &rail {box: {half_extents: [0.56, 0.025, 0.06]}, position: [-0.62, 0.025, -0.695], color: "#14603a",
           material: {restitution: 0.8, friction: 0.14}, group: cushions}
  - {<<: *rail, position: [0.62, 0.025, -0.695]}
  - {<<: *rail, position: [-0.62, 0.025, 0.695]}
  - {<<: *rail, position: [0.62, 0.025, 0.695]}
  - {<<: *rail, box: {half_extents: [0.06, 0.025, 0.545]}, position: [-1.33, 0.025, 0]}
  - {<<: *rail, box: {half_extents: [0.06, 0.025, 0.545]}, position: [1.33, 0.025, 0]}
  - &pocket {cylinder: {radius: 0.055, half_height: 0.025}, position: [0, 0.025, -0.7], color: "#08080a",
             sensor: true, absorb: true, group: pockets}
  - {<<: *pocket, position: [0, 0.025, 0.7]}
  - {<<: *pocket, position: [-1.29, 0.025, -0.655]}
  - {<<: *pocket, position: [-1.29, 0.025, 0.655]}
  - {<<: *pocket, position: [1.29, 0.025, -0.655]}
  - {<<: *pocket, position: [1.29, 0.025, 0.655]}
  - {name: floor, plane: {}, position: [0, -0.8, 0], color: "#3a3f4b",
     material: {restitution: 0.3, friction: 0.5, rolling_resistance: 0.1}}
particles:
  - {<<: &ball {radius: 0.0286, mass: 0.17, material: {restitution: 0.95, friction: 0.05}, group: balls},
     position: [-0.635, 0.0286, 0.1], velocity: [10, 0, -0.8], color: "#f5f2e8"}
  # The balls of the rack touch, to within a nanometre. With gaps, the blow only runs down its two sides.
  - {<<: *ball, position: [0.635, 0.0286, 0], color: "#f2c500"}
  - {<<: *ball, position: [0.6845366531, 0.0286, -0.0286], color: "#1f4fbf"}
  - {<<: *ball, position: [0.6845366531, 0.0286, 0.0286], color: "#d12b2b"}
  - {<<: *ball, position: [0.7340733062, 0.0286, -0.0572], color: "#5b2a86"}
  - {<<: *ball, position: [0.7340733062, 0.0286, 0], color: "#111111"}
  - {<<: *ball, position: [0.7340733062, 0.0286, 0.0572], color: "#f07818"}
  - {<<: *ball, position: [0.7836099593, 0.0286, -0.0858], color: "#1c7c3c"}
  - {<<: *ball, position: [0.7836099593, 0.0286, -0.0286], color: "#7a1f1f"}
  - {<<: *ball, position: [0.7836099593, 0.0286, 0.0286], color: "#f7df72"}
  - {<<: *ball, position: [0.7836099593, 0.0286, 0.0858], color: "#7f9fe8"}
  - {<<: *ball, position: [0.8331466124, 0.0286, -0.1144], color: "#ec8a8a"}
  - {<<: *ball, position: [0.8331466124, 0.0286, -0.0572], color: "#a683c9"}
  - {<<: *ball, position: [0.8331466124, 0.0286, 0], color: "#f7b67f"}
  - {<<: *ball, position: [0.8331466124, 0.0286, 0.0572], color: "#7cc494"}
  - {<<: *ball, position: [0.8331466124, 0.0286, 0.1144], color: "#b87070"}
