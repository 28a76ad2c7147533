import assert from "node:assert/strict";
import { test } from "node:test";
import { create, fromJson, IntentSchema, Lobby, Player } from "../../src/lib/index.js";
import { HeldInputs } from "../../src/lib/player/held-inputs.js";
import { eventually } from "../support/wait.js";
import { relayed } from "./relay.js";
import { LIMIT, serve, SESSION as session } from "./served.js";

const drive = (to: number) => fromJson(IntentSchema, { drive: { to } });
const message = (value: string) => create(IntentSchema, { kind: { case: "message", value } });

test("a press that never went out is not undone, and a release waits for its right", () => {
  let isOn = false;
  const held = new HeldInputs(() => isOn);
  held.hold("key", drive(40));
  held.release("key", drive(0));
  isOn = true;
  assert.deepEqual(held.takeDue(0), []);

  held.hold("key", drive(40));
  assert.deepEqual(held.takeDue(0), [drive(40)]);
  isOn = false;
  held.release("key", drive(0));
  assert.equal(held.nextSendMs(), Infinity);
  isOn = true;
  assert.deepEqual(held.takeDue(1), [drive(0)]);
});

test("of two keys for one motor, the one that is still down takes over", () => {
  const held = new HeldInputs(() => true);
  held.hold("left", drive(-1));
  held.hold("right", drive(1));
  held.takeDue(0);
  held.release("right", drive(0));
  assert.deepEqual(held.takeDue(1), [drive(0), drive(-1)]);
});

test("a stick's changes are thinned out, and only what is harmless is repeated", () => {
  const held = new HeldInputs(() => true);
  held.hold("stick", drive(1));
  held.hold("fire", fromJson(IntentSchema, { spawn: {} }));
  held.hold("talk", message("down"));
  assert.equal(held.takeDue(100).length, 3);
  for (const to of [2, 3]) held.hold("stick", drive(to));
  assert.deepEqual([held.takeDue(110), held.nextSendMs(), held.takeDue(130)], [[], 130, [drive(3)]]);
  held.onReset();
  assert.deepEqual(held.takeDue(131), [message("down"), drive(3)]);
  held.release("talk", message("up"));
  assert.deepEqual(held.takeDue(132), [message("up")]);
  held.repeat();
  assert.deepEqual(held.takeDue(133), [drive(3)]);
});

test("a held force outlasts a broken connection and a restart", LIMIT, async (t) => {
  const scene = {
    drag: 10,
    colliders: [{ name: "bat", sphere: { radius: 0.1 }, position: [0, 5, 0] }],
    particles: [{ mass: 1, group: "own" }],
    seats: [
      { name: "red", colliders: [{ name: "bat", max_speed: 1 }], steers: [{ group: "own", max_force: 10 }] },
    ],
  };
  const { server, resume, apply, state } = await serve(t, scene, { stored: true });
  const { connection, link } = await relayed(t, server);
  const player = new Player(connection, await connection.call(Lobby.method.join, { session }));
  const speedComes = (speed: number) =>
    eventually(async () => Math.abs(((await state()).particles[0].velocity[0] ?? 0) - speed) < 0.01);
  const steer = (x: number) => fromJson(IntentSchema, { steer: { force: [x, 0, 0] } });
  player.hold("stick", steer(10));
  await resume();
  await speedComes(1);

  for (const interrupt of [link.cut, () => server.restart()]) {
    const { acknowledged } = player.figures;
    await interrupt();
    await player.follower.until(() => player.figures.acknowledged > acknowledged);
    await speedComes(1);
  }
  await apply({ change_seat: { rights: { steer: false } } });
  await speedComes(0);
  await player.follower.until(() => !player.may("steer"));
  await apply({ change_seat: { rights: { steer: true } } });
  await speedComes(1);
  player.release("stick", steer(0));
  await speedComes(0);
  assert.equal(player.figures.refused, 0);
});
