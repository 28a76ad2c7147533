import assert from "node:assert/strict";
import { test } from "node:test";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Vector2 } from "three";
import { Pair_Response, SeatSchema } from "../../src/gen/carom/v1/scene_pb.js";
import { GestureReader, type PointerSample } from "../../src/view/input/gestures.js";
import { PlayerInput } from "../../src/view/input/player-input.js";
import { assertNear, at, ballAt, box, plainCamera, sceneOf } from "./scenes.js";

function recorded() {
  const seen = { drag: new Vector2(), secondary: new Vector2(), zoom: 1, clicks: 0, pulls: 0, point: [0, 0] };
  const reader = new GestureReader({
    point: (pixel) => (seen.point = pixel.toArray()),
    drag: (pixels) => seen.drag.add(pixels),
    secondaryDrag: (pixels) => seen.secondary.add(pixels),
    zoom: (factor) => (seen.zoom *= factor),
    release: (_, clicked) => (clicked ? seen.clicks++ : seen.pulls++),
  });
  return { seen, reader };
}

function mouse(offsetX: number, offsetY: number, rest: Partial<PointerSample> = {}): PointerSample {
  return { pointerId: 1, pointerType: "mouse", button: 0, shiftKey: false, offsetX, offsetY, ...rest };
}

const finger = (pointerId: number, x: number, y: number) => mouse(x, y, { pointerId, pointerType: "touch" });

function trace(reader: GestureReader, ...events: PointerSample[]): void {
  reader.press(events[0]);
  for (const event of events.slice(1)) reader.move(event);
  reader.release(events.at(-1)!);
}

test("a slip is still a click or a tap, and a drag that comes back is not", () => {
  const { seen, reader } = recorded();
  trace(reader, mouse(10, 10), mouse(13, 10));
  trace(reader, finger(2, 10, 10), finger(2, 18, 10));
  assert.deepEqual([seen.clicks, seen.pulls, ...seen.drag], [2, 0, 0, 0]);
  trace(reader, mouse(10, 10), mouse(18, 10), mouse(11, 12));
  assert.deepEqual([seen.clicks, seen.pulls, ...seen.drag], [2, 1, 1, 2]);
});

test("another button or Shift drags the other way, and leaves the pointer where it was", () => {
  const { seen, reader } = recorded();
  reader.move(mouse(5, 6));
  trace(reader, mouse(10, 10, { button: 2 }), mouse(30, 10));
  trace(reader, mouse(10, 10, { shiftKey: true }), mouse(10, 40));
  assert.deepEqual([seen.clicks, seen.pulls, ...seen.secondary, ...seen.point], [0, 0, 20, 30, 5, 6]);
});

test("two fingers zoom by their gap and drag by their middle, and neither taps", () => {
  const { seen, reader } = recorded();
  reader.press(finger(1, 100, 100));
  trace(reader, finger(2, 200, 100), finger(1, 50, 140), finger(2, 350, 140));
  reader.move(finger(1, 0, 0));
  reader.release(finger(1, 0, 0));
  assertNear([seen.zoom, ...seen.secondary, ...seen.drag, seen.clicks, seen.pulls], [3, 50, 40, 0, 0, 0, 0]);
});

test("a touch that the browser takes away does nothing, and a notch of the wheel zooms", () => {
  const { seen, reader } = recorded();
  reader.press(finger(1, 0, 0));
  reader.cancel(finger(1, 0, 0));
  reader.release(finger(1, 0, 0));
  reader.scroll({ deltaY: -100, deltaMode: 0, ctrlKey: false });
  assertNear([seen.clicks, seen.zoom], [0, 1.12]);
});

// Seen from straight above, with x to the right and z downward.
async function seated(seat: MessageInitShape<typeof SeatSchema>, pitch = Math.PI / 2) {
  const { setting, models } = await sceneOf([{ name: "bat", shape: box(1, 1, 1) }], {
    gravity: [0, -9.8, 0],
    pairs: [{ groups: ["ghost", "cue"], response: Pair_Response.PASS }],
  });
  return { models, input: new PlayerInput(setting, create(SeatSchema, seat), plainCamera({ pitch })) };
}

const pull = (x: number, y: number, dx: number, dy: number) => ({
  from: new Vector2(x, y),
  to: new Vector2(x + dx, y + dy),
});

test("a mallet goes under the pointer, within its region", async () => {
  const region = { min: [-2, 0, -2], max: [2, 0, 2] };
  const { input, models } = await seated({ colliders: [{ name: "bat", maxSpeed: 1, region }] });
  assertNear(input.move(new Vector2(600, 250), models)?.position, [1, 0, -1.5]);
  assertNear(input.move(new Vector2(0, 450), models)?.position, [-2, 0, 0.5]);
});

test("a level that is seen edge on gives way to the plane that faces the eye", async () => {
  const { input, models } = await seated({ colliders: [{ name: "bat", maxSpeed: 1 }] }, 0);
  assertNear(input.move(new Vector2(600, 250), models)?.position, [1, 1.5, 0]);
});

test("a pull strikes the ball that it starts on, and throws a new one elsewhere", async () => {
  const { input } = await seated({
    strikes: [{ group: "cue", maxImpulse: 8 }],
    spawns: [{ particle: { position: [0, 0, 3] }, maxSpeed: 6 }],
  });
  const balls = [ballAt(at(1, 0, 0), { id: 4 }), ballAt(at(1.1, 0, 0), { id: 5, group: "cue" })];
  const strike = input.aim(pull(600, 400, 100, 0), balls)?.intent.kind;
  assert.ok(strike?.case === "strike" && strike.value.particle === 5n);
  assertNear(strike.value.impulse, [-4, 0, 0]);
  const spawn = input.aim(pull(100, 100, 0, 600), balls)?.intent.kind;
  assert.ok(spawn?.case === "spawn" && spawn.value.position.length === 0);
  assertNear(spawn.value.velocity, [0, 0, -6]);
  assert.equal(input.aim(pull(600, 400, 0, 0), balls), undefined);
});

test("a pull is aimed wherever it starts, and a strike stays in its right's plane", async () => {
  const strikes = [{ maxImpulse: 8, plane: [0, 1, 0], maxOffset: 0.5 }];
  const ball = ballAt(at(0, 0, 0), { group: "default", radius: 1 });
  for (const pitch of [0, 0.15, 1]) {
    const { input } = await seated({ strikes }, pitch);
    const strike = input.aim(pull(100, 5, 0, 160), [ball], { x: 0.6, y: -0.8 })?.intent.kind;
    assert.ok(strike?.case === "strike");
    assertNear([...strike.value.impulse, ...strike.value.offset], [0, 0, -2, 0.3, -0.4, 0]);
  }
});

test("a stick pushes as the camera sees it, and turns the ball so as to roll that way", async () => {
  for (const pitch of [0, 0.5, Math.PI / 2]) {
    const { input } = await seated({ steers: [{ maxForce: 10, maxTorque: 2 }] }, pitch);
    const steer = input.steer("", { x: 0.6, y: 0.8 })?.kind;
    assert.ok(steer?.case === "steer");
    assertNear([...steer.value.force, ...steer.value.torque], [6, 0, -8, -1.6, 0, -1.2]);
  }
});

test("the pointer leaves alone a collider that a binding drives", async () => {
  const bindings = [{ press: { kind: { case: "drive", value: {} } } } as const];
  const { input, models } = await seated({ colliders: [{ name: "bat", maxSpeed: 1 }], bindings });
  assert.equal(input.move(new Vector2(600, 250), models), undefined);
});
