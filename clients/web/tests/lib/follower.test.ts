import assert from "node:assert/strict";
import { test } from "node:test";
import { Code, Event_Type, Follower, NO_COLOR, Sessions } from "../../src/lib/index.js";
import { eventually } from "../support/wait.js";
import { assertNear } from "./checks.js";
import { relayed } from "./relay.js";
import { LIMIT, ROOM, serve, SESSION as session } from "./served.js";

const PRECISION = 0.001;
const CLOUD = { count: 100, spread: [1.5, 1.5, 1.5], speed: 8 };
const BOUNCING = { colliders: [ROOM], particles: [CLOUD] };

type Served = Awaited<ReturnType<typeof serve>>;

// The session must be paused.
async function assertMatches(follower: Follower, served: Served): Promise<void> {
  const { tick, particles } = await served.state();
  await follower.until(
    () => follower.info.tick === tick && follower.replica.particleCount === particles.length,
  );
  const copies = new Map(follower.replica.sample().map((copy) => [BigInt(copy.id), copy]));
  for (const { id, position, spin, radius, group, color } of particles) {
    const copy = copies.get(id)!;
    assertNear(copy.position, position, PRECISION);
    assertNear(copy.spin, spin, (10 * PRECISION) / radius + 0.02 * Math.hypot(...spin));
    const rgb = color ? parseInt(color.slice(1), 16) : NO_COLOR;
    assert.deepEqual([copy.radius, follower.groups[copy.group], copy.color], [radius, group, rgb]);
  }
}

const live = (follower: Follower) => follower.until(() => follower.state === "live");
const finished = (follower: Follower) => follower.until(() => follower.finished);

test(
  "the replica is within the precision, through flight, rolling, removals and new rules",
  LIMIT,
  async (t) => {
    const rough = {
      ...CLOUD,
      group: "rough",
      color: "#0080ff",
      material: { restitution: 0.2, friction: 0.5 },
    };
    const served = await serve(t, {
      gravity: [0, -9.81, 0],
      colliders: [ROOM],
      particles: [CLOUD, rough],
      emitters: [{ rate: 30, particle: { speed: 3, lifetime: 0.3, radius: 0.02 } }],
    });
    const follower = new Follower(served.connection, session);
    for (let round = 0; round < 30; round++) {
      if (round === 15) await served.apply({ set_parameters: { drag: 0.7, wind: [3, 0, 1] } });
      await served.step(1 + (round % 5) * 4);
      await assertMatches(follower, served);
    }
    assert.equal(follower.figures.keyframes, 1);

    const { epoch } = await served.apply({ reset: {} });
    await follower.until(() => follower.info.epoch === epoch);
    await assertMatches(follower, served);
    assert.deepEqual([follower.display().tick, follower.setting.drag], [0, 0]);
  },
);

test("a keyframe of more messages than the window is put together", LIMIT, async (t) => {
  const served = await serve(t, {
    particles: [{ count: 70_000, spread: [900, 900, 900] }],
    pairs: [{ groups: ["default", "default"], response: "PASS" }],
  });
  const follower = new Follower(served.connection, session, { window: 1 });
  await live(follower);
  assert.equal(new Set(follower.replica.sample().map(({ id }) => id)).size, 70_000);
});

test("colliders, sensors, counters, metadata and views come through", LIMIT, async (t) => {
  const { connection, apply, step } = await serve(t, {
    colliders: [
      { name: "bat", box: {}, position: [0, 9, 0] },
      { sphere: {}, position: [1, 0, 0], sensor: true },
    ],
    particles: [{ group: "seen", velocity: [1, 0, 0] }, { position: [0, -9, 0] }],
    counters: [{ name: "in" }],
    rules: [{ when: { event: "ENTER" }, add: { counter: "in" } }],
  });
  const follower = new Follower(connection, session, { view: { groups: ["seen"] } });
  await live(follower);
  const { setting } = follower;
  await apply({ drive_collider: { collider: { name: "bat" }, velocity: [2, 0, 0] } });
  await apply({ set_metadata: { entries: { title: "<b>" } } });
  await step(60);
  await eventually(() => follower.display().tick === 60);
  assertNear(follower.display().colliders[0].position, [2, 9, 0]);
  assert.deepEqual([follower.sensors.get(2)?.inside, follower.standing.counters[0].value], [1n, 1n]);
  assert.deepEqual([follower.metadata.entries, follower.info.particleCount], [{ title: "<b>" }, 1n]);
  assert.equal(follower.setting, setting);
});

test("it survives a crash of the server", LIMIT, async (t) => {
  const served = await serve(t, BOUNCING, { stored: true });
  const follower = new Follower(served.connection, session);
  const states = new Set<string>();
  follower.on("state", (state) => states.add(state));
  await served.resume();
  await follower.until(() => follower.info.tick > 20n);
  const { epoch } = follower.info;
  await served.server.restart();
  await follower.until(() => follower.info.epoch !== epoch);
  await served.pause();
  await assertMatches(follower, served);
  assert.deepEqual(
    [...states, follower.figures.reconnects, follower.error],
    ["live", "reconnecting", 1, undefined],
  );
});

test("events go on where a broken stream left them", LIMIT, async (t) => {
  const served = await serve(t, { colliders: [ROOM], particles: [{ velocity: [39, 0, 0] }] });
  const { connection, link } = await relayed(t, served.server);
  const follower = new Follower(connection, session, { events: { types: [Event_Type.IMPACT] } });
  const times: number[] = [];
  follower.on("event", ({ time }) => times.push(time));
  await live(follower);
  await served.step(30);
  await follower.until(() => follower.info.tick === 30n);
  link.deaf = true;
  await served.step(30);
  link.cut();
  link.deaf = false;
  await follower.until(() => follower.info.tick === 60n);
  assertNear(
    times,
    Array.from({ length: 10 }, (_, i) => 0.05 + 0.1 * i),
  );
});

test("a link that goes silent is replaced", LIMIT, async (t) => {
  const served = await serve(t, BOUNCING);
  const { connection, link } = await relayed(t, served.server);
  const follower = new Follower(connection, session);
  await served.resume();
  await follower.until(() => follower.figures.roundTripMs > 0);
  link.deaf = true;
  await follower.until(() => follower.state === "reconnecting");
  assert.match(follower.error!.message, /has gone silent/);
  link.deaf = false;
  await live(follower);
});

test("a paused session's silence is told from that of a dead link", LIMIT, async (t) => {
  const { server } = await serve(t);
  const sound = new Follower(server.connect(), session);
  await live(sound);
  const { connection, link } = await relayed(t, server);
  const cutOff = new Follower(connection, session);
  await live(cutOff);
  link.deaf = true;
  await cutOff.until(() => cutOff.state === "reconnecting");
  assert.deepEqual([sound.state, sound.figures.reconnects], ["live", 0]);
});

test("after a freeze it reads one window of old frames, and shows the present", LIMIT, async (t) => {
  const served = await serve(t, BOUNCING);
  const follower = new Follower(served.connection, session);
  await served.resume();
  await follower.until(() => follower.info.tick > 20n);
  const before = { tick: follower.display().tick, frames: follower.figures.frames };
  // Longer than it waits for a silent server.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4000);
  await follower.until(() => follower.replica.latestTick > before.tick + 100);
  assert.ok(follower.figures.frames - before.frames <= 2 * 16);
  assertNear(follower.display().tick, follower.replica.latestTick, 30);
  assert.equal(follower.figures.reconnects, 0);
});

test("it says why it cannot follow, or no longer does", LIMIT, async (t) => {
  const { server, connection } = await serve(t, {}, { secret: true });
  const outcome = async (follower: Follower) => {
    await finished(follower);
    return [follower.state, follower.error?.code];
  };
  const stranger = server.connect({ token: "nonsense" });
  assert.deepEqual(await outcome(new Follower(stranger, session)), ["refused", Code.Unauthenticated]);
  assert.deepEqual(await outcome(new Follower(connection, "none")), ["refused", Code.NotFound]);
  await assert.rejects(live(new Follower(connection, session, { key: "old" })), {
    code: Code.FailedPrecondition,
  });

  const [closed, left] = [new Follower(connection, session), new Follower(connection, session)];
  await Promise.all([live(closed), live(left)]);
  closed.close();
  await eventually(async () => (await connection.listSessions())[0].viewerCount === 1);
  await connection.call(Sessions.method.deleteSession, { session });
  assert.deepEqual(await outcome(closed), ["ended", undefined]);
  assert.deepEqual(await outcome(left), ["ended", Code.NotFound]);
});

test("it can wait for a session to be made", LIMIT, async (t) => {
  const { connection } = await serve(t);
  const follower = new Follower(connection, "later", { waitForSession: true });
  await follower.until(() => follower.error?.code === Code.NotFound);
  assert.equal(follower.state, "connecting");
  await connection.call(Sessions.method.createSession, { session: "later" });
  await live(follower);
});
