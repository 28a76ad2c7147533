// Pivots, oscillation, parts, periodic space and changed balls, held against a real server's state.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import type { JsonObject } from "@bufbuild/protobuf";
import {
  type ColliderState,
  create,
  Follower,
  fromJson,
  MoveIntentSchema,
  Sessions,
  SettingSchema,
  ColliderTracks,
} from "../../src/lib/index.js";
import { Prediction } from "../../src/lib/player/prediction.js";
import { assertNear } from "./checks.js";
import { LIMIT, serve, SESSION as session } from "./served.js";

async function followed(t: TestContext, scene: JsonObject) {
  const served = await serve(t, scene);
  const follower = new Follower(served.connection, session);
  await follower.until(() => follower.state === "live");
  return {
    ...served,
    follower,
    async stepTo(tick: number) {
      await served.step(tick - follower.replica.latestTick);
      await follower.until(() => follower.replica.latestTick === tick);
    },
    async colliders() {
      const states: ColliderState[] = [];
      await served.connection.read(Sessions.method.getState, { session, colliders: true }, (state) =>
        states.push(...state.colliders),
      );
      return states;
    },
  };
}

test("colliders with a pivot, an oscillation or a joint are where the server has them", LIMIT, async (t) => {
  const arm = { box: {}, position: [1, 2, 3], rotation: [10, 20, 30], pivot: [0.5, -1, 0.2] };
  const { follower, stepTo, colliders } = await followed(t, {
    gravity: [0, -9.81, 0],
    colliders: [
      { ...arm, velocity: [1, 0, 0], angular_velocity: [1, 2, 3] },
      { ...arm, oscillate: { amplitude: [0.1, 0.2, 0], frequency: 25 } },
      { ...arm, hinge: { axis: [0, 0, 1], inertia: 2, mass: 1 } },
      { ...arm, slider: { axis: [1, 1, 0], mass: 1, stiffness: 50 } },
    ],
  });
  for (const tick of [1, 8, 31]) {
    await stepTo(tick);
    const states = await colliders();
    assert.equal(states.length, 4);
    for (const { id, position, orientation, velocity } of states) {
      const shown = follower.colliders.collider(id, tick)!;
      assertNear(
        [...shown.position, ...shown.orientation, ...shown.velocity],
        [...position, ...orientation, ...velocity],
        1e-6,
      );
    }
  }
});

test("a ball that wraps is never shown on its way back across the cell", LIMIT, async (t) => {
  const { follower, stepTo } = await followed(t, {
    periodic: [2, 0, 0],
    particles: [{ position: [0.03, 5, 0], velocity: [21, 0, 0] }],
  });
  for (const tick of [2, 3, 9, 24]) await stepTo(tick);
  for (let tick = 0; tick <= 24; tick += 0.25) {
    const x = ((0.03 + (21 * tick) / 60 + 1) % 2) - 1;
    const [{ position, velocity }] = follower.replica.sample(tick);
    assertNear([...position, ...velocity], [x, 5, 0, 21, 0, 0], 0.01);
  }
});

test("a changed ball keeps its id, and shows its new radius, colour and group", LIMIT, async (t) => {
  const { follower, apply } = await followed(t, { particles: [{ radius: 0.1 }] });
  await apply({ change_particle: { id: 1, radius: 0.25, color: "#123456", group: "big" } });
  await follower.until(() => follower.replica.sample()[0].radius !== 0.1);
  const [{ id, radius, color, group }] = follower.replica.sample();
  assert.deepEqual([id, radius, color, follower.groups[group]], [1, 0.25, 0x123456, "big"]);
});

const UNPREDICTED: JsonObject[] = [
  { hinge: {} },
  { slider: {} },
  { oscillate: { frequency: 1 } },
  { pivot: [1, 0, 0] },
];

test("a seat's collider is left to the stream unless it moves plainly", () => {
  for (const fields of UNPREDICTED) {
    const setting = fromJson(SettingSchema, {
      colliders: [
        { id: 1, collider: { name: "flipper", ...fields } },
        { id: 2, collider: { name: "bat" } },
      ],
      seats: [{ name: "red", colliders: ["flipper", "bat"].map((name) => ({ name, max_speed: 1 })) }],
    });
    const prediction = new Prediction("red", setting, new ColliderTracks(60));
    assert.deepEqual([prediction.isOwn(1), prediction.isOwn(2)], [false, true]);
    // A move without a name is for the flipper, so it must go out, and must leave the bat alone.
    assert.equal(prediction.isRedundant(create(MoveIntentSchema, { position: [0, 0, 0] })), false);
    prediction.addMove(0, create(MoveIntentSchema, { position: [1, 0, 0] }));
    assertNear(
      prediction.sample(99).flatMap(({ position }) => position),
      [0, 0, 0],
    );
  }
});
