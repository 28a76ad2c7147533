import assert from "node:assert/strict";
import { test } from "node:test";
import { WebSocket } from "ws";
import { Code, Connection, Follower, meshHash, Sessions, Streams } from "../../src/lib/index.js";
import { eventually } from "../support/wait.js";
import { relayed } from "./relay.js";
import { seeded } from "./seeded.js";
import { LIMIT, serve, SESSION as session } from "./served.js";

const SPAWN = { kind: { case: "spawn", value: {} } } as const;
const { createSession, deleteSession, getSession, restoreSession, saveSession } = Sessions.method;

function strip(triangleCount: number) {
  const random = seeded(3);
  return {
    vertices: Float64Array.from({ length: 3 * (triangleCount + 2) }, (_, i) => (i % 3 ? 0 : i) + random()),
    triangles: Uint32Array.from({ length: 3 * triangleCount }, (_, i) => Math.floor(i / 3) + (i % 3)),
  };
}

test("calls are answered, and refusals have the server's code and words", LIMIT, async (t) => {
  const { connection, apply } = await serve(t, { labels: { game: "pool" } });
  assert.equal((await apply({ spawn: { count: 3 } })).results[0].particleCount, 3n);
  const [info, ...others] = await connection.listSessions({ labels: { game: "pool" } });
  assert.deepEqual([info.name, info.particleCount, others], [session, 3n, []]);
  assert.deepEqual(await connection.listSessions({ labels: { game: "golf" } }), []);
  await assert.rejects(connection.call(getSession, { session: "none" }), { code: Code.NotFound });
  await assert.rejects(apply({ spawn: { radius: -1 } }), { code: Code.InvalidArgument, message: /radius/ });
});

test("more calls at once than a socket may have open wait their turn", LIMIT, async (t) => {
  const { server, state } = await serve(t);
  const connection = server.connect();
  await Promise.all(Array.from({ length: 600 }, () => connection.apply(session, SPAWN)));
  assert.equal((await state()).particles.length, 600);
});

test("a token decides what is allowed, and can be changed", LIMIT, async (t) => {
  const { server } = await serve(t, {}, { secret: true });
  const connection = server.connect();
  await assert.rejects(connection.listSessions(), { code: Code.Unauthenticated });
  connection.token = await server.token("viewer", session);
  assert.equal((await connection.listSessions()).length, 1);
  await assert.rejects(connection.apply(session, SPAWN), { code: Code.PermissionDenied });
  await assert.rejects(connection.uploadMesh(strip(10_000)), { code: Code.PermissionDenied });
});

test("a large request is taken from an admin, and costs a guest no stream", LIMIT, async (t) => {
  const { server, state } = await serve(t, {}, { secret: true });
  const batch = { kind: { case: "spawnBatch" as const, value: { positions: [...strip(5000).vertices] } } };
  await server.connect({ token: await server.token("admin") }).apply(session, batch);
  assert.equal((await state()).particles.length, 5002);

  const guest = server.connect({ token: await server.token("viewer", session) });
  const follower = new Follower(guest, session);
  await follower.until(() => follower.state === "live");
  await assert.rejects(guest.apply(session, batch), { code: Code.PermissionDenied });
  await guest.listSessions();
  assert.deepEqual([follower.state, follower.figures.reconnects], ["live", 0]);
});

test("a request over the server's limit is not sent", LIMIT, async (t) => {
  const { connection } = await serve(t);
  const request = { session: "x".repeat(16 << 20) };
  const expected = { code: Code.ResourceExhausted, message: /at most 16777216/ };
  await assert.rejects(connection.call(getSession, request), expected);
});

test("a mesh of several chunks goes up and comes back, under the server's hash", LIMIT, async (t) => {
  const { connection } = await serve(t);
  const mesh = strip(50_000);
  const hash = await connection.uploadMesh(mesh);
  assert.equal(hash, meshHash(mesh));
  assert.deepEqual(await connection.getMesh(hash), mesh);
  await assert.rejects(connection.getMesh("0".repeat(64)), { code: Code.NotFound });
  const broken = { ...strip(1), triangles: Uint32Array.of(0, 1, 9) };
  await assert.rejects(connection.uploadMesh(broken), { code: Code.InvalidArgument, message: /^triangles/ });
});

test("a snapshot streams down and up again", LIMIT, async (t) => {
  const { connection } = await serve(t, { particles: [{ count: 50, spread: [9, 9, 9] }] });
  const chunks: Uint8Array[] = [];
  await connection.read(saveSession, { session }, ({ chunk }) => chunks.push(chunk));
  const whole = Buffer.concat(chunks);
  const requests = [{ session: "copy", chunk: whole.subarray(0, 100) }, { chunk: whole.subarray(100) }];
  const { info } = await connection.write(restoreSession, () => requests);
  assert.deepEqual([info?.name, info?.particleCount], ["copy", 50n]);
});

test("a signal, or a handler that throws, ends a stream on the server too", LIMIT, async (t) => {
  const { connection } = await serve(t);
  const stop = new AbortController();
  const aborted = connection.read(Streams.method.watch, { session }, () => stop.abort(), {
    signal: stop.signal,
  });
  await assert.rejects(aborted, { code: Code.Cancelled });
  const thrown = connection.read(Streams.method.watch, { session }, () => assert.fail("enough"));
  await assert.rejects(thrown, /enough/);
  await eventually(async () => (await connection.listSessions())[0].viewerCount === 0);
});

test("a change whose reply is lost is applied once, and a deletion is not repeated", LIMIT, async (t) => {
  const served = await serve(t);
  const { connection, link } = await relayed(t, served.server);
  const loseReply = async <Reply>(call: () => Promise<Reply>) => {
    await connection.listSessions();
    Object.assign(link, { deaf: true, lostBytes: 0 });
    const reply = call();
    await eventually(() => link.lostBytes);
    link.cut();
    link.deaf = false;
    return reply;
  };
  const { results } = await loseReply(() => connection.apply(session, SPAWN));
  assert.deepEqual([results[0].firstParticle, (await served.state()).particles.length], [1n, 1]);
  await loseReply(() => connection.read(Sessions.method.step, { session, ticks: 3n }, () => {}));
  assert.equal((await served.state()).tick, 3n);
  const deletion = loseReply(() => connection.call(deleteSession, { session }));
  await assert.rejects(deletion, { code: Code.Unknown, message: /the outcome is unknown/ });
});

test("a call that gets no reply in time says that its outcome is unknown", LIMIT, async (t) => {
  const { connection, link } = await relayed(t, (await serve(t)).server, { deadlineMs: 50 });
  // Opens the socket with a call that has no deadline.
  await connection.open(getSession, { session }, () => {}).done;
  link.deaf = true;
  await assert.rejects(connection.apply(session, SPAWN), { code: Code.Unknown, message: /did not answer/ });
});

test("a call waits for a restart, and uploads the mesh that was lost in it", LIMIT, async (t) => {
  const { server, connection } = await serve(t);
  const upload = () => connection.uploadMesh(strip(1));
  const scene = { colliders: [{ shape: { case: "mesh" as const, value: { hash: await upload() } } }] };
  await server.kill();
  const created = connection.call(createSession, { session, scene }, { beforeRepeat: upload });
  await server.restart();
  assert.equal((await created).info?.colliderCount, 1);
});

test(
  "a server that was never reached is reported at once, and a closed connection stays so",
  LIMIT,
  async (t) => {
    const { server, connection } = await serve(t);
    await server.kill();
    const message = /^no server at ws:.*; nothing was done$/;
    await assert.rejects(server.connect({ retryForMs: Infinity }).apply(session, SPAWN), { message });
    connection.close();
    await assert.rejects(connection.listSessions(), { code: Code.Cancelled });
    assert.throws(() => new Connection(server.url, { WebSocket }), { code: Code.InvalidArgument });
  },
);
