// The shipped games in Chromium, over a bad link.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { CommandSchema, fromJson } from "../../src/lib/index.js";
import { length, subtract } from "../../src/lib/math/vectors.js";
import { LIMIT } from "../lib/served.js";
import { eventually } from "../support/wait.js";
import { openArena } from "./arena.js";
import type * as Plays from "./plays.js";

// Of the pictures, 99% have no correction above a millimetre. That leaves out one for each tick by which the
// server says that an input was late, and those after a silence too long for a script's notice: how many
// those are depends on the machine. The benchmark counts them all.
function assertUncorrected(seen: Awaited<ReturnType<typeof Plays.sumo | typeof Plays.golf>>): void {
  assert.ok(seen.corrected - seen.afterSilence <= seen.pictures / 100 + seen.lateTicks, JSON.stringify(seen));
  assert.equal(seen.mismatches, 0);
}

describe("predicting", () => {
  let arena: Awaited<ReturnType<typeof openArena<typeof Plays>>>;
  before(async () => void (arena = await openArena("prediction/plays.ts")));
  after(() => arena.close());

  it("in sumo a key shows at once, and one player alone sees no corrections", LIMIT, async () => {
    await arena.create("sumo", 1);
    const seen = await arena.play("sumo", 16);
    assert.ok(seen.gained > 0.03, `${seen.gained}`);
    assertUncorrected(seen);
  });

  it("in golf a putt shows at once, and is not corrected", LIMIT, async () => {
    await arena.create("golf", 1);
    const seen = await arena.play("golf", 240);
    assert.ok(seen.speeds[0] > 1, `${seen.speeds}`);
    assertUncorrected(seen);
  });

  it("in pinball a flip shows at once, and at the ball's instant", LIMIT, async () => {
    await arena.create("pinball", 1);
    const commands = [
      { set_parameters: { gravity: [0, 0, 0] } },
      { add_collider: { hollow: true, sphere: { radius: 1 }, position: [0, 3, 0] } },
      { spawn: { group: "witness", position: [0, 3, 0], velocity: [1, 0, 0] } },
    ];
    const apply = (json: object) =>
      arena.server.connect().apply("pinball", fromJson(CommandSchema, json as never));
    const playing = arena.play("pinball");
    // A match is reset for its first player.
    await eventually(async () => JSON.parse(await arena.server.carom("state", "pinball", "--json")).tick > 0);
    for (const command of commands) await apply(command);
    const { turned, errors } = await playing;
    assert.ok(turned > 0.1, `${turned}`);
    // A round trip would be 15 cm and 0.45 rad. A flip that is late is wrong until its correction has faded.
    assert.ok(Math.max(...errors.map(({ ball }) => ball)) < 0.02);
    assert.ok(errors.filter(({ flipper }) => flipper < 0.03).length > errors.length / 2);
  });

  it("in hockey the other's move is a correction of no more than it explains, and fades", LIMIT, async () => {
    await arena.create("hockey", 2);
    const { moved, pictures } = await arena.play("hockey");
    assert.ok(moved > 0.02, `${moved}`);
    pictures.slice(1).forEach((now, i) => {
      const was = pictures[i];
      // The paddle's top speed is 4 m/s, and what is left of its half metre fades in 0.07 s.
      assert.ok(now.correction <= 4 * was.lead + 1e-9);
      assert.ok(now.other - was.other <= (4 + 0.5 / 0.07) * (now.seconds - was.seconds) + 0.1);
      assert.ok(Math.abs(now.own - 0.5) < 1e-3);
    });
    assert.ok(pictures.reduce((sum, { correction }) => sum + correction, 0) <= 0.5 + 1e-9);
  });

  it("a previewed break ends within a millimetre of the real one", LIMIT, async () => {
    await arena.create("eight-ball", 2);
    const { error, ends } = await arena.play("eightBall");
    assert.deepEqual([error, ends.length], ["", 16]);
    await arena.server.carom("pause", "eight-ball");
    await arena.server.carom("step", "eight-ball", "900");
    const { particles } = JSON.parse(await arena.server.carom("state", "eight-ball", "--json"));
    // The script takes a pocketed ball away.
    const onTheTable = ends.filter(({ end }) => end[1] > 0);
    assert.ok(onTheTable.length >= 12);
    for (const { particle, end } of onTheTable) {
      const { position } = particles.find(({ id }: { id: number }) => Number(id) === particle);
      assert.ok(length(subtract(end, position)) < 1e-3, `${particle}: ${end} is not ${position}`);
    }
  });
});
