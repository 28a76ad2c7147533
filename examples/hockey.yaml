# Air hockey for two, first to seven. ./run hockey plays it against a bot.
labels: {game: hockey}
metadata: {title: Air hockey}
lobby: {min_players: 2}
plane_lock: [0, 1, 0]
drag: 0.25
max_speed: 5
camera: {position: [1.9, 2.1, 0], target: [0, -0.1, 0]}
colliders:
  # The table and its markings lie just under the puck, and are only for show.
  - {name: table, box: {half_extents: [0.66, 0.04, 1.2]}, position: [0, -0.083, 0], color: "#e9eef5", group: table}
  - {box: {half_extents: [0.6, 0.001, 0.006]}, position: [0, -0.042, 0], color: "#9aa7bd", group: table}
  - &disc {cylinder: {radius: 0.2, half_height: 0.0005}, position: [0, -0.043, 0], color: "#d3dbe8", group: table}
  - {<<: *disc, position: [0, -0.043, 1], color: "#f2b8bc"}
  - {<<: *disc, position: [0, -0.043, -1], color: "#b3cbfb"}
  - &rail {box: {half_extents: [0.03, 0.04, 1.2]}, position: [-0.63, 0, 0], color: "#3a455c",
           material: {restitution: 0.9}, group: rails}
  - {<<: *rail, position: [0.63, 0, 0]}
  - &end {<<: *rail, box: {half_extents: [0.2, 0.04, 0.1]}, position: [-0.4, 0, 1.1]}
  - {<<: *end, position: [0.4, 0, 1.1]}
  - {<<: *end, position: [-0.4, 0, -1.1]}
  - {<<: *end, position: [0.4, 0, -1.1]}
  # From a square corner no paddle could get the puck out.
  - &corner {<<: *rail, box: {half_extents: [0.07, 0.04, 0.035]}, position: [0.575, 0, 0.975], rotation: [0, 45, 0]}
  - {<<: *corner, position: [-0.575, 0, -0.975]}
  - {<<: *corner, position: [-0.575, 0, 0.975], rotation: [0, -45, 0]}
  - {<<: *corner, position: [0.575, 0, -0.975], rotation: [0, -45, 0]}
  # The puck is in once its centre is over the line. The nets stop it, for players who see it a little ahead.
  - &goal {name: red goal, box: {half_extents: [0.2, 0.04, 0.07]}, position: [0, 0, 1.11], color: "#e5484d", sensor: true}
  - {<<: *goal, name: blue goal, position: [0, 0, -1.11], color: "#3e7bfa"}
  - &net {<<: *rail, box: {half_extents: [0.2, 0.04, 0.01]}, position: [0, 0, 1.19], material: {restitution: 0}}
  - {<<: *net, position: [0, 0, -1.19]}
  - &paddle {name: red paddle, cylinder: {radius: 0.07, half_height: 0.04}, position: [0, 0, 0.8], color: "#e5484d",
             material: {restitution: 0.6}, group: paddles}
  - {<<: *paddle, name: blue paddle, position: [0, 0, -0.8], color: "#3e7bfa"}
particles:
  - {radius: 0.04, mass: 0.02, color: "#16181d", group: puck}
pairs:
  - {groups: [puck, table], response: pass}
seats:
  - name: red
    colliders: [{name: red paddle, max_speed: 4, region: {min: [-0.53, 0, 0.07], max: [0.53, 0, 0.93]}}]
    camera: {position: [0, 1.9, 1.9], target: [0, -0.1, 0.15]}
  - name: blue
    colliders: [{name: blue paddle, max_speed: 4, region: {min: [-0.53, 0, -0.93], max: [0.53, 0, -0.07]}}]
    camera: {position: [0, 1.9, -1.9], target: [0, -0.1, -0.15]}
counters:
  - {name: red, color: "#e5484d"}
  - {name: blue, color: "#3e7bfa"}
rules:
  - when: {event: enter, collider: blue goal}
    add: {counter: red}
    respawn: {after: 1, position: [0, 0, -0.4]}
  - when: {event: enter, collider: red goal}
    add: {counter: blue}
    respawn: {after: 1, position: [0, 0, 0.4]}
  - when: {counter: red, reaches: 7}
    end_round: {winner: red, restart_after: 6}
  - when: {counter: blue, reaches: 7}
    end_round: {winner: blue, restart_after: 6}
