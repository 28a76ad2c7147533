# One blue ball in a grey cube. At 60 ticks a second, it flies 2 units a tick.
seed: 1
tick_rate: 60
camera: {position: [28, 20, 146], target: [0, 0, 0]}
colliders:
  - name: room
    box: {half_extents: [60, 60, 60]}
    hollow: true
    color: "#a8a8a8"
particles:
  # The seed chooses its direction.
  - {count: 1, speed: 120, radius: 3, color: "#0000ff"}
