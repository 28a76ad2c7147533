import assert from "node:assert/strict";
import { test } from "node:test";
import { Vector2, type Vector3 } from "three";
import { Pair_Response } from "../../src/gen/carom/v1/scene_pb.js";
import { Cutaway } from "../../src/view/colliders/cutaway.js";
import { spawnUnder, typicalSpawn } from "../../src/view/input/click-spawn.js";
import {
  assertNear,
  at,
  ballAt,
  box,
  type ColliderInit,
  mesh,
  plainCamera,
  plane,
  sceneOf,
} from "./scenes.js";

const EYE = at(0, 0, 10);
const ONE_BALL = { count: 1, radius: 0.1, speed: 0, group: "" };

async function classified(colliders: ColliderInit[], ...samples: Vector3[][]) {
  const scene = await sceneOf(colliders);
  const cutaway = new Cutaway();
  for (const sample of samples) cutaway.classifyWalls(scene.models, sample);
  return { ...scene, cutaway, glass: () => scene.models.map((model) => cutaway.glassFaces(model, EYE)) };
}

test("a mesh opens once balls are inside it, and stays open", async () => {
  const shell = [{ shape: mesh("octahedron"), scale: [-2, 2, 2] }];
  const [inside, beside] = [[at(0.5, 0.5, 0.5)], [at(1.5, 1.5, 1.5)]];
  assert.deepEqual((await classified(shell, beside)).glass(), ["none"]);
  assert.deepEqual((await classified(shell, beside, inside, beside)).glass(), ["front"]);
});

test("a flat wall is glass only between the eye and the balls", async () => {
  const walls = [
    { shape: plane(0, 0, 1), position: [0, 0, 2] },
    { shape: box(4, 4, 0.5), position: [0, 0, 3] },
    { shape: box(4, 4, 0.5), position: [0, 0, -3] },
    { shape: box(1, 1, 0.5), position: [0, 0, 5] },
  ];
  assert.deepEqual((await classified(walls, [at(0, 0, 0)])).glass(), ["both", "both", "none", "none"]);
  const mixed = [at(0, 0, 0), at(0, 0, 0), at(0, 0, 9)];
  assert.equal((await classified(walls, mixed)).glass()[0], "none");
  assert.equal((await classified(walls, [at(0, 0, 0)], mixed)).glass()[0], "both");
});

test("a shield is glass while a ball is behind it, and no longer", async () => {
  const shields = [{ shape: box(1, 1, 0.1) }, { shape: mesh("dish") }];
  const behind = [at(0, 0, -0.2)];
  assert.deepEqual((await classified(shields, behind)).glass(), ["both", "front"]);
  assert.deepEqual((await classified(shields, behind, [at(0, 0, -0.7)])).glass(), ["both", "front"]);
  for (const later of [[at(3, 0, -0.2)], []])
    assert.deepEqual((await classified(shields, behind, later)).glass(), ["none", "none"]);
});

test("under a plane lock a click spawns level with the balls, or the emitter, or the walls", async () => {
  const walls = [{ shape: box(1, 1, 1), position: [0, -1, 0] }];
  const emitters = [{ emitter: { particle: { position: [5, -2, 5] } } }];
  const balls = [-3, 40, -3].map((y) => ballAt(at(0, y, 0)));
  for (const [rest, sample, level] of [
    [{ emitters }, balls, -3],
    [{ emitters }, [], -2],
    [{}, [], -1],
  ] as const) {
    const scene = await sceneOf(walls, { planeLock: [0, 2, 0], ...rest });
    const click = (y: number) =>
      spawnUnder(
        new Vector2(500, y),
        plainCamera(),
        { ...ONE_BALL, count: 4 },
        { ...scene, cutaway: new Cutaway(), balls: sample },
      );
    assertNear([...click(600).position, ...click(600).spread], [0, level, 10 + 5 * level, 0.4, 0, 0.4]);
    // Above the horizon.
    assertNear([click(300).position[1]], [level]);
  }
});

test("the styles open every mesh, or nothing but sensors", async () => {
  const { cutaway, glass } = await classified([
    { shape: mesh("octahedron") },
    { shape: box(1, 1, 1), hollow: true },
    { shape: box(1, 1, 1), sensor: true },
  ]);
  cutaway.style = "cutAway";
  assert.deepEqual(glass(), ["front", "front", "both"]);
  cutaway.style = "solid";
  assert.deepEqual(glass(), ["none", "none", "both"]);
});

test("a click spawns at the target's depth, but behind glass and in front of walls", async () => {
  const cases: [ColliderInit, number][] = [
    [{ shape: box(1, 1, 1), sensor: true }, 0],
    [{ shape: box(1, 1, 1) }, 1.3],
    [{ shape: plane(0, 0, 1), position: [0, 0, 4] }, 4.3],
    [{ shape: box(1, 1, 1), hollow: true }, 0],
    [{ shape: box(1, 1, 1), hollow: true, position: [0, 0, -5] }, -4.3],
    [{ shape: box(1, 1, 1), hollow: true, position: [0, 0, 5] }, 4.3],
    [{ shape: box(1, 1, 0.2), hollow: true, position: [0, 0, 5] }, 5],
  ];
  for (const [collider, z] of cases) {
    const spawn = spawnUnder(new Vector2(500, 400), plainCamera(), ONE_BALL, await classified([collider]));
    assertNear(spawn.position, [0, 0, z]);
  }
});

test("several balls get room to start in, unless they pass through each other", async () => {
  const spread = async (response: Pair_Response) => {
    const scene = await sceneOf([], { pairs: [{ groups: ["default", "default"], response }] });
    const settings = { ...ONE_BALL, count: 1000 };
    return spawnUnder(new Vector2(), plainCamera(), settings, { ...scene, cutaway: new Cutaway() }).spread[0];
  };
  const ballsVolume = 1000 * (4 / 3) * Math.PI * 0.1 ** 3;
  assertNear([ballsVolume / (2 * (await spread(Pair_Response.BOUNCE))) ** 3], [0.2], 0.005);
  assert.equal(await spread(Pair_Response.PASS), 0);
});

test("a new ball is like the one of middling speed", () => {
  const balls = [9, 1, 3].map((speed) => ballAt(EYE, { velocity: at(0, speed, 0), radius: speed / 10 }));
  assert.deepEqual(typicalSpawn(balls, plainCamera()), { count: 1, radius: 0.3, speed: 3, group: "default" });
});
