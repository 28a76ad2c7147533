import assert from "node:assert/strict";
import { test } from "node:test";
import { Path, Replica, type Rules } from "../../src/lib/index.js";
import { changesOf, type Update } from "./changes.js";
import { assertNear } from "./checks.js";

// A tick is a second, and a step a millimetre.
const RULES: Rules = {
  tickRate: 1,
  positionStep: 1e-3,
  velocityStep: 1e-3,
  accelerationStep: 1e-3,
  gravity: [0, 0, 0],
  wind: [0, 0, 0],
  drag: 0,
};
const BALL: Update = { slot: 4_000_000_000, id: 7, radius: 0.5, color: 0xff8000, velocity: [1000, 0, 0] };
const { slot } = BALL;

function start(updates = [BALL]) {
  const replica = new Replica();
  replica.apply({ epoch: 1n, tick: 10n, keyframe: true }, changesOf(updates, RULES));
  const apply = (tick: number, ...more: Update[]) =>
    replica.apply({ epoch: 1n, tick: BigInt(tick), keyframe: false }, changesOf(more));
  const x = (tick: number) => replica.particle(0, tick)!.position[0];
  const ids = (tick: number) => replica.sample(tick).map(({ id }) => id);
  return { replica, apply, x, ids };
}

test("a ball stays on its old path until it bounces, and keeps its identity", () => {
  const { replica, apply, x } = start();
  const [revision] = replica.revisions;
  apply(11);
  assert.equal(replica.revisions[0], revision);
  apply(12, { slot, lead: 64, position: [1500, 0, 0], velocity: [-1000, 0, 0] });
  assert.notEqual(replica.revisions[0], revision);
  assertNear([x(11.5), x(11.75), x(12)], [1.5, 1.75, 1.5]);

  const path = new Path();
  replica.readPath(0, 11.5, path);
  assert.deepEqual([path.start, path.end], [10, 11.75]);
  replica.readPath(0, path.end, path);
  assert.deepEqual([path.end, path.id, path.radius, path.color], [Infinity, 7, 0.5, 0xff8000]);
});

test("a ball that bounced twice between frames goes straight, and not through the wall", () => {
  const { apply, x } = start();
  apply(11);
  apply(15, { slot, position: [-3000, 0, 0], velocity: [1000, 0, 0] });
  assertNear([x(11), x(12), x(14), x(15)], [1, 0, -2, -3]);
});

test("a removed ball is there at the frame before, and gone just after", () => {
  const { replica, apply, ids } = start();
  apply(12, { slot, motion: "removed" }, { slot: 3, motion: "removed" });
  assert.deepEqual([ids(10), ids(10.001), replica.particleCount], [[7], [], 0]);
});

test("a ball that takes another's slot appears when its path starts", () => {
  const { replica, apply, ids } = start();
  apply(14, { slot, id: 8, radius: 1, age: 1 }, { slot: 1, id: 9, radius: 1 });
  assert.deepEqual([ids(10), ids(12), ids(13), ids(14)], [[7], [], [8], [8, 9]]);
  assert.equal(replica.particleCount, 2);
  const path = new Path();
  assert.deepEqual([replica.readPath(0, 12, path), path.end], [false, 13]);
  assert.deepEqual([replica.readPath(1, 12, path), path.end], [false, 14]);
});

test("a command to a paused session shows at its tick", () => {
  const { apply, x, ids } = start();
  apply(10, { slot, position: [5000, 0, 0] });
  assert.equal(x(10), 5);
  apply(10, { slot, motion: "removed" });
  assert.deepEqual(ids(10), []);
});

test("spin is sent times the radius, and changes at its rate", () => {
  const { replica, apply } = start([
    { ...BALL, motion: "accelerating", spin: [0, 125, 0], spinRate: [0, 0, 250] },
  ]);
  apply(12);
  assertNear(replica.particle(0)!.spin, [0, 8, 32]);
});

test("old paths are forgotten, and those that are left are right", () => {
  const slots = Array.from({ length: 1000 }, (_, index) => index);
  const { replica, apply } = start([]);
  const at = (tick: number, slot: number) => ({
    slot,
    position: [1000 * tick, slot, 0],
    velocity: [1000, 0, 0],
  });
  apply(11, ...slots.map((slot) => ({ ...at(11, slot), id: slot + 1, radius: 1 })));
  for (let tick = 12; tick <= 150; tick++) apply(tick, ...slots.map((slot) => at(tick, slot)));

  // It keeps 65,536 of them.
  assert.equal(replica.earliestTick, 85);
  const path = new Path();
  for (const tick of [85, 100.5, 149.5]) {
    for (const row of slots) {
      assert.ok(replica.readPath(row, tick, path));
      assertNear([path.anchor, ...path.position], [Math.floor(tick), Math.floor(tick), row / 1000, 0]);
    }
  }
  assert.deepEqual(replica.sample(20), replica.sample(85));
});

test("the past is kept while the particles grow many", () => {
  const { replica, apply, x } = start();
  const crowd = Array.from({ length: 40_000 }, (_, slot) => ({ slot, id: slot + 8, radius: 1 }));
  apply(11, { slot, position: [1000, 0, 0] });
  for (const tick of [12n, 13n, 14n]) replica.apply({ epoch: 1n, tick, keyframe: false }, changesOf(crowd));
  apply(15, { slot, position: [1000, 0, 0] });
  assert.deepEqual([replica.earliestTick, x(10.5), x(14), replica.particleCount], [10, 0.5, 1, 40_001]);
});

test("a frame that cannot follow is refused, and so is all but a keyframe after it", () => {
  const { replica, apply } = start();
  assert.throws(() => start().apply(9), /tick 9 came after tick 10/);
  assert.throws(
    () => start().replica.apply({ epoch: 2n, tick: 11n, keyframe: false }, changesOf([])),
    /missing/,
  );
  assert.throws(
    () => new Replica().apply({ epoch: 1n, tick: 0n, keyframe: true }, changesOf([])),
    /no rules/,
  );
  assert.throws(() => apply(11, { slot: 5 }), /slot 5 has a path but no particle/);
  assert.throws(() => apply(12), /a keyframe is missing/);

  const { generation } = replica;
  replica.apply({ epoch: 2n, tick: 0n, keyframe: true }, changesOf([], RULES));
  assert.deepEqual([replica.generation, replica.rowCount, replica.earliestTick], [generation + 1, 0, 0]);
});
