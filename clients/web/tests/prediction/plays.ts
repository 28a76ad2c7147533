// Runs in Chromium: each play takes the seats of the session that has its game's name, and tells what it saw.
import { length, rotationBetween, subtract } from "../../src/lib/math/vectors.js";
import { type Drawn, intent, Seat } from "./seat.js";

// As in examples/sumo/rules.lua.
const NOTICE_SECONDS = 0.4;

async function corrections(seat: Seat) {
  const { drawn } = seat;
  const pictures = drawn.length;
  const isCorrected = (picture: Drawn) => picture.correction > 1e-3;
  const corrected = drawn.filter(isCorrected).length;
  const afterSilence = drawn.filter(
    (picture, i) => isCorrected(picture) && drawn[i - 1]?.lead >= NOTICE_SECONDS,
  ).length;
  await seat.untilAcknowledged();
  const lateTicks = seat.acks.reduce((sum, ack) => sum + Number(ack.ticksLate), 0);
  return {
    pictures,
    corrected,
    afterSilence,
    lateTicks,
    mismatches: seat.player.predictionFigures!.mismatches,
  };
}

/** Steers back towards the middle, twice a second. */
export async function sumo(turns: number) {
  const [seat] = await Seat.take("sumo", 1, "steer");
  const before = seat.ball("red").velocity[0];
  seat.player.hold("stick", intent({ steer: { force: [6, 0, 0] } }));
  const gained = seat.ball("red", (await seat.drawAfterInput()).particles).velocity[0] - before;
  for (let turn = 0; turn < turns; turn++) {
    const ball = seat.ball("red", (await seat.draw(30)).particles);
    const force = ball?.position.map((x, axis) => -3 * (x + ball.velocity[axis]));
    if (force) seat.player.hold("stick", intent({ steer: { force } }));
  }
  return { gained, ...(await corrections(seat)) };
}

/** Putts whenever it may. */
export async function golf(pictures: number) {
  const [seat] = await Seat.take("golf", 1, "strike");
  const speeds: number[] = [];
  while (seat.drawn.length < pictures) {
    if (seat.player.may("strike") && length(seat.ball("red").velocity) === 0) {
      seat.player.send(intent({ strike: { particle: seat.ball("red").id, impulse: [0.02, 0, -0.16] } }));
      speeds.push(length(seat.ball("red", (await seat.draw()).particles).velocity));
    }
    await seat.draw(30);
  }
  return { speeds, ...(await corrections(seat)) };
}

/** Flips slowly, beside a ball of the group "witness". The stream later tells where both truly were. */
export async function pinball() {
  const [seat] = await Seat.take("pinball", 1, "drive");
  const { follower } = seat.player;
  const flipper = (colliders = seat.shown.colliders) => seat.collider("left flipper", colliders)!.orientation;
  const flip = (to: number, speed: number) =>
    seat.player.hold("key", intent({ drive: { collider: "left flipper", to, speed } }));
  await seat.until(() => seat.ball("witness") !== undefined);
  seat.drawn = [await seat.draw(30)];
  const down = flipper();
  flip(55, 0);
  const turned = length(rotationBetween(down, flipper((await seat.drawAfterInput()).colliders)));
  for (let turn = 0; turn < 8; turn++) {
    await seat.draw(20);
    flip(55 * (turn % 2), 3);
  }
  const pictures = [...seat.drawn];
  await seat.until(() => follower.replica.latestTick > pictures.at(-1)!.tick);
  const errors = pictures.map(({ tick, particles, colliders }) => ({
    ball: length(
      subtract(
        seat.ball("witness", particles).position,
        seat.ball("witness", follower.replica.sample(tick)).position,
      ),
    ),
    flipper: length(rotationBetween(flipper(colliders), flipper(follower.colliders.sample(tick)))),
  }));
  return { turned, errors };
}

/** Each paddle goes half a metre sideways, the own one first. */
export async function hockey() {
  const [seat, other] = await Seat.take("hockey", 2, "move");
  const x = (name: string, { colliders }: Drawn) => seat.collider(name, colliders)?.position[0] ?? 0;
  seat.player.move({ position: [0.5, 0, 0.8] });
  const moved = x("red paddle", await seat.drawAfterInput());
  await seat.untilAcknowledged();
  await seat.draw(40);
  seat.drawn = [seat.shown];
  other.player.move({ position: [0.5, 0, -0.8] });
  await seat.until(() => x("blue paddle", seat.shown) > 0.4999);
  const pictures = seat.drawn.map((drawn) => ({
    seconds: drawn.tick / 60,
    lead: drawn.lead,
    correction: drawn.correction,
    own: x("red paddle", drawn),
    other: x("blue paddle", drawn),
  }));
  return { moved, pictures };
}

/** Previews the break a few milliseconds at a time, and then makes it. */
export async function eightBall() {
  const [seat] = await Seat.take("eight-ball", 2, "strike");
  const strike = { particle: 16n, impulse: [1.1, 0, 0.012], offset: [0, -0.006, 0.005] };
  await seat.until(() => seat.player.previewStrike(strike, 4)?.complete === true);
  const { courses } = seat.player.previewStrike(strike)!;
  seat.player.send({ kind: { case: "strike", value: strike } });
  await seat.untilAcknowledged();
  return {
    error: seat.acks[0].error,
    ends: courses.map(({ particle, points }) => ({ particle, end: points.at(-1)! })),
  };
}
