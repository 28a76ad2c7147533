import assert from "node:assert/strict";
import { test } from "node:test";
import { create } from "@bufbuild/protobuf";
import { Box2, Vector2 } from "three";
import { SeatSchema } from "../../src/gen/carom/v1/scene_pb.js";
import { type Camera, Viewport } from "../../src/view/camera/camera.js";
import { initialCamera } from "../../src/view/camera/framing.js";
import { CameraRig } from "../../src/view/camera/rig.js";
import type { ColliderModel } from "../../src/view/colliders/collider-model.js";
import { cornersOf } from "../../src/view/geometry/vectors.js";
import { assertNear, at, ballAt, box, plainCamera, plane, sceneOf } from "./scenes.js";

const DESKTOP = new Viewport(1280, 800, { left: 300 });
const PHONE = new Viewport(390, 844, { top: 100, bottom: 60 });

// How much of the free part of the viewport a box takes up, along the axis where that is more.
function fillOf({ bounds }: ColliderModel, camera: Camera): number {
  const { centre, free } = camera.viewport;
  const seen = new Box2().setFromPoints(cornersOf(bounds).map((corner) => camera.pixelOf(corner)!));
  assert.ok(new Box2().setFromCenterAndSize(centre, free).containsBox(seen), "it is partly covered");
  return Math.max(...seen.getSize(new Vector2()).divide(free));
}

test("pixels, rays and clip space agree", () => {
  assertNear(plainCamera().pixelOf(at(1, 2, 0)), [600, 200]);
  assert.equal(plainCamera().pixelOf(at(0, 0, 11)), undefined);
  const camera = plainCamera({ viewport: DESKTOP, yaw: 2, pitch: -0.7, target: at(5, 6, 7) });
  assertNear(camera.pixelOf(camera.target), [790, 400]);
  const point = camera.rayThrough(new Vector2(320, 600)).at(3, at(0, 0, 0));
  assertNear(camera.pixelOf(point), [320, 600]);
  const clip = point.sub(camera.eye).applyMatrix4(camera.toClip(100));
  assertNear([clip.x, clip.y], [-0.5, -0.5]);
});

test("the scene follows a pan, a zoom and an orbit", () => {
  const camera = plainCamera();
  camera.pan(new Vector2(30, -40));
  assertNear(camera.pixelOf(at(0, 0, 0)), [530, 360]);
  camera.zoom(2);
  assertNear(camera.pixelOf(at(0, 0, 0)), [560, 320]);
  camera.zoom(3, new Vector2(550, 300));
  assertNear(camera.pixelOf(at(0, 0, 0)), [580, 360]);
  camera.orbit(new Vector2(-400, 0));
  assertNear(camera.back, [1, 0, 0]);
  camera.orbit(new Vector2(0, 5000));
  assertNear(camera.back, [0, 1, 0]);
});

test("a scene fills what the page leaves free, at any aspect ratio", async () => {
  for (const camera of [undefined, { position: [3, 4, 12], target: [0, 0, 0] }]) {
    const { setting, models } = await sceneOf([{ shape: box(5, 3, 2) }], { camera });
    for (const viewport of [DESKTOP, PHONE, new Viewport(844, 390)]) {
      assert.ok(fillOf(models[0], initialCamera(setting, models, [], viewport)) > 0.75);
    }
  }
});

test("a camera inside the scene stays where its author put it", async () => {
  const camera = { position: [1, 2, 3], target: [0, 1, 0] };
  const { setting, models } = await sceneOf([{ shape: box(50, 5, 50), hollow: true }], { camera });
  for (const viewport of [DESKTOP, PHONE]) {
    const opened = initialCamera(setting, models, [], viewport);
    assertNear([...opened.eye, opened.tanHalfFov], [1, 2, 3, 0.4]);
  }
});

test("on a phone a table stands lengthwise, with the player's own end nearest", async () => {
  const camera = { position: [1.9, 2.1, 0], target: [0, -0.1, 0] };
  const { setting, models } = await sceneOf([{ shape: box(0.66, 0.08, 1.2) }], { camera });
  assertNear(initialCamera(setting, models, [], DESKTOP).eye, camera.position);
  for (const end of [1, -1, undefined]) {
    const seat = end && create(SeatSchema, { camera: { position: [0, 1.9, 1.9 * end], target: [0, 0, 0] } });
    const opened = initialCamera(setting, models, [], PHONE, seat || undefined);
    const [own, other] = [1, -1].map((side) => opened.pixelOf(at(0, 0, 1.2 * side * (end ?? 1)))!);
    assertNear([own.x, other.x], [195, 195]);
    assert.ok(own.y - other.y > 500, `the table is ${own.y - other.y} pixels long`);
    assert.ok(fillOf(models[0], opened) > 0.85);
  }
  // A seat without a camera has no end of its own.
  assertNear([initialCamera(setting, models, [], PHONE, create(SeatSchema)).yaw], [0]);
});

test("a game's close-up is never widened, and a tall window backs off to keep its width", async () => {
  const camera = { position: [0, 0, 10], target: [0, 0, 0] };
  const { setting, models } = await sceneOf([{ shape: box(12, 1, 0.1) }], { camera, seats: [{}] });
  const wide = initialCamera(setting, models, [], DESKTOP);
  assertNear([...wide.eye, wide.tanHalfFov], [0, 0, 10, 0.4]);
  const tall = initialCamera(setting, models, [], new Viewport(400, 800));
  assertNear([...tall.eye, ...tall.pixelOf(at(3.9, 0, 0))!], [0, 0, 20, 395, 400]);
});

test("the camera eases the short way round, and comes to rest on what it follows", () => {
  const rig = new CameraRig(DESKTOP);
  rig.jumpTo(plainCamera({ yaw: 3 }));
  rig.easeTo(plainCamera({ yaw: -3, distance: 40, target: at(2, 0, 0) }), 0);
  assert.ok(rig.advance(350));
  assertNear(rig.camera.eye, [1, 0, -20]);
  assert.deepEqual([rig.advance(700), rig.advance(716)], [true, false]);
  let now = 716;
  while (rig.advance((now += 16), at(9, 0, 0))) assert.ok(rig.camera.target.x < 9 && now < 3000);
  assertNear([...rig.camera.target, rig.camera.distance], [9, 0, 0, 40], 0.005);
});

test("a fountain is framed by its plume, and not by the balls that have rolled away", async () => {
  const emitters = [{ emitter: { particle: { position: [0, 0.1, 0], speed: 10 }, cone: 15 } }];
  const { setting, models } = await sceneOf([{ shape: plane() }], { emitters, gravity: [0, -10, 0] });
  const camera = initialCamera(setting, models, [ballAt(at(300, 0, 0))], DESKTOP);
  const [top, nozzle] = [at(0, 5, 0), at(0, 0, 0)].map((point) => camera.pixelOf(point)!);
  assert.ok(nozzle.y - top.y > 150, `the plume is ${nozzle.y - top.y} pixels high`);
  assert.ok(camera.pixelOf(at(5, 0, 0)) && camera.pixelOf(at(0, 0, 5)));
});

test("over a bare floor the balls are framed, and beside colliders a stray is not", async () => {
  const far = ballAt(at(1000, 5, 0));
  const floor = await sceneOf([{ shape: plane() }]);
  const camera = initialCamera(floor.setting, floor.models, [far], DESKTOP);
  assert.ok(camera.pixelOf(far.position) && camera.pixelOf(at(1000, 0, 0)) && camera.distance < 20);
  const block = await sceneOf([{ shape: box(1, 1, 1) }]);
  assertNear(initialCamera(block.setting, block.models, [far], DESKTOP).target, [0, 0, 0]);
});
