// The browser's side of prediction.ts.
import { Connection, type IntentKind } from "../../src/lib/index.js";
import { intent, Seat } from "../prediction/seat.js";

export { golf, sumo } from "../prediction/plays.js";

// What a busy player does in each picture of a game.
const PLAYS: Record<string, [IntentKind, (seat: Seat, picture: number) => void]> = {
  hockey: [
    "move",
    ({ player, shown }, picture) =>
      player.move({ position: shown.particles[0]?.position.map((x) => x + 0.05 * Math.sin(picture / 5)) }),
  ],
  sumo: ["steer", steer],
  crowd: ["steer", steer],
  pinball: [
    "drive",
    ({ player }, picture) => {
      const plunger = picture % 120 < 60 ? { to: 0.06, speed: 0.075 } : { speed: -4 };
      player.hold("plunger", intent({ drive: { collider: "plunger", ...plunger } }));
      for (const collider of ["left flipper", "right flipper"])
        player.hold(collider, intent({ drive: { collider, to: picture % 40 < 10 ? 55 : 0 } }));
    },
  ],
  golf: ["strike", (seat, picture) => strike(seat, picture, seat.player.seat!.name, [0.02, 0, -0.2])],
  "eight-ball": ["strike", (seat, picture) => strike(seat, picture, "cue", [1.4, 0, 0.01])],
};

function steer(seat: Seat, picture: number): void {
  const ball = seat.ball(seat.player.seat!.name);
  const force = ball?.position.map(
    (x, axis) => -3 * (x + ball.velocity[axis]) + Math.sin(picture / 9 + axis),
  );
  if (force) seat.player.hold("stick", intent({ steer: { force } }));
}

function strike(seat: Seat, picture: number, group: string, impulse: number[]): void {
  if (picture % 30 === 0 && seat.player.may("strike") && seat.ball(group))
    seat.player.send(intent({ strike: { particle: seat.ball(group).id, impulse } }));
}

/** With `rerun`, a command that does nothing comes as news to the players, in every picture. */
export async function measure(game: string, players: number, pictures: number, rerun: boolean) {
  const [kind, play] = PLAYS[game];
  const seats = await Seat.take(game, players, kind);
  const [own] = seats;
  const admin = new Connection(`ws://${location.host}/socket`);
  const { figures } = own.player.follower;
  const start = { ms: performance.now(), bytes: figures.bytes };
  for (let picture = 0; picture < pictures; picture++) {
    for (const seat of seats) play(seat, picture);
    if (rerun)
      void admin.apply(game, { kind: { case: "setForce", value: { group: "nobody" } } }).catch(() => {});
    // A seat that cannot act draws what is known, and runs nothing again unless an input is on its way.
    if (rerun && !own.player.may(kind)) own.player.send(intent({ move: { collider: "none" } }));
    await own.draw();
  }
  return {
    bytesPerSecond: (1000 * (figures.bytes - start.bytes)) / (performance.now() - start.ms),
    msPerTenTicks: own.drawn
      .filter(({ ticksRerun }) => ticksRerun >= 8)
      .map(({ ms, ticksRerun }) => (10 * ms) / ticksRerun),
    predictedShare: Math.min(own.drawn.length / pictures, 1),
    ...own.player.predictionFigures!,
  };
}
