# Each colour sticks to its own sculpture and bounces off the other, so both are slowly painted. The
# black hole swallows the green balls. Nothing catches the white ones. Press R in the viewer to start over.
seed: 1
camera: {position: [4, 10, 24], target: [0, -1.5, 0]}
colliders:
  - {name: arena, cylinder: {radius: 12, half_height: 5}, hollow: true, color: "#5d6578"}
  - {name: hole, sphere: {radius: 2}, color: "#08080a", group: hole}
  - {capsule: {radius: 1.3, half_height: 2.2}, position: [-6, 0, 0], rotation: [0, 0, 25], color: "#e8e2da",
     group: red_paper}
  - {box: {half_extents: [1.7, 1.7, 1.7]}, position: [6, 0, 0], rotation: [45, 0, 35], color: "#e8e2da",
     group: blue_paper}
  - {name: floor, plane: {}, position: [0, -5.2, 0], color: "#3a3f4b"}
particles:
  - {count: 600, position: [5, 1, -7], speed: 8, spread: [0.5, 0.5, 0.5], radius: 0.12, color: "#ff6b6b",
     group: red}
  - {count: 600, position: [-5, 1, -7], speed: 8, spread: [0.5, 0.5, 0.5], radius: 0.12, color: "#4cc9f0",
     group: blue}
  - {count: 600, position: [0, 0, 7], speed: 8, spread: [0.5, 0.5, 0.5], radius: 0.12, color: "#06d6a0",
     group: green}
  - {count: 12, position: [0, 3.5, 0], speed: 9, spread: [1, 0.5, 1], radius: 0.25, color: "#d9dde6",
     group: white}
pairs:
  - {groups: [red, red_paper], response: stick}
  - {groups: [blue, blue_paper], response: stick}
  - {groups: [green, hole], response: absorb}
  - {groups: [red, red], response: pass}
  - {groups: [red, blue], response: pass}
  - {groups: [red, green], response: pass}
  - {groups: [red, white], response: pass}
  - {groups: [blue, blue], response: pass}
  - {groups: [blue, green], response: pass}
  - {groups: [blue, white], response: pass}
  - {groups: [green, green], response: pass}
  - {groups: [green, white], response: pass}
  - {groups: [white, white], response: pass}
