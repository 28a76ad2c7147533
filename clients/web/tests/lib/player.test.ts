import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { Code, type InputAck, Lobby, Player, type Pong } from "../../src/lib/index.js";
import { timeOfPing } from "../../src/lib/follower/uplink.js";
import { eventually } from "../support/wait.js";
import { assertNear } from "./checks.js";
import { relayed } from "./relay.js";
import { LIMIT, serve, SESSION as session } from "./served.js";

const SCENE = {
  colliders: [{ name: "bat", sphere: { radius: 0.1 } }],
  particles: [{ position: [0, 5, 0], velocity: [1, 0, 0] }],
  seats: [
    {
      name: "red",
      colliders: [{ name: "bat", max_speed: 4, region: { max: [1, 1, 1] }, max_angular_speed: 5 }],
      spawns: [{ particle: { position: [0, -5, 0], group: "shot" }, rate: 100 }],
    },
  ],
};
const SHOT = { kind: { case: "spawn", value: {} } } as const;

async function seated(t: TestContext, stored = false) {
  const served = await serve(t, SCENE, { stored });
  const { connection, link } = await relayed(t, served.server);
  const ticket = await connection.call(Lobby.method.join, { session, name: "Ada" });
  const player = new Player(connection, ticket);
  const acks: InputAck[] = [];
  player.on("ack", (ack) => acks.push(ack));
  const pongs: Pong[] = [];
  player.follower.on("frame", ({ pong }) => pong && pongs.push(pong));
  await served.resume();
  await player.follower.until(() => player.follower.figures.roundTripMs > 0);
  return { ...served, link, ticket, player, acks, pongs };
}

const batOnServer = ({ follower }: Player) => follower.colliders.collider(1, follower.replica.latestTick);

test("a move shows before the server answers, and ends where the server has it", LIMIT, async (t) => {
  const { player, link, acks } = await seated(t);
  assert.deepEqual([player.seat?.name, player.follower.roster.players[0].name], ["red", "Ada"]);
  link.deaf = true;
  player.move({ position: [3, 0, 0.5], rotation: [0, 90, 0] });
  await eventually(() => player.display().colliders[0].position[0] > 0.999);
  const [predicted] = player.display().colliders;
  assert.equal(acks.length, 0);
  assertNear(predicted.position, [1, 0, 0.5], 0.01);

  link.cut();
  link.deaf = false;
  await player.follower.until(() => (batOnServer(player)?.position[0] ?? 0) > 1 - 1e-9);
  assertNear(batOnServer(player)!.position, [1, 0, 0.5]);
  assertNear(batOnServer(player)!.orientation, predicted.orientation, 0.01);
  assert.deepEqual([player.figures.sent, player.figures.acknowledged], [1, 1]);
});

test("only the latest move is sent, and none that changes nothing", LIMIT, async (t) => {
  const { player, acks } = await seated(t);
  for (let x = 1; x <= 100; x++) player.move({ position: [x / 100, 0, 0] });
  await player.follower.until(() => (batOnServer(player)?.position[0] ?? 0) > 1 - 1e-9);
  const { sent } = player.figures;
  assert.ok(sent < 20, `${sent}`);
  player.move({ position: [7, 0, 0] });
  const sequence = player.send(SHOT);
  await eventually(() => acks.some((ack) => ack.sequence === sequence));
  assert.equal(player.figures.sent, sent + 1);
});

test("over a slow link, the forecast is a round trip ahead of the stream", LIMIT, async (t) => {
  const { player, link, pongs } = await seated(t);
  link.delayMs = 100;
  await player.follower.until(() => player.follower.figures.roundTripMs > 190);
  await eventually(() => player.display().forecast);
  // The ball flies at 1 m/s from 0, so its x is a time. No picture may be over a tick past the slowest ping.
  await eventually(() => {
    const now = performance.now();
    const [shown] = player.display(now).forecast![0].position;
    const arrivals = pongs.map(({ ping, arrivedAt }) => arrivedAt / 60 + (now - timeOfPing(ping)) / 1000);
    assert.ok(shown < Math.max(...arrivals) + 1 / 60 + 0.05, `${shown} is ahead of all of ${arrivals}`);
    return shown - player.follower.replica.particle(0)!.position[0] > 0.18;
  });
});

test("a shot whose ack is lost is fired once, and a refusal is reported", LIMIT, async (t) => {
  const { player, link, acks, state } = await seated(t);
  link.deaf = true;
  const sequence = player.send(SHOT);
  await eventually(async () => (await state()).particles.length === 2);
  link.cut();
  link.deaf = false;
  player.send({ kind: { case: "strike", value: { particle: 1n, impulse: [1, 0, 0] } } });
  await eventually(() => acks.length === 2);
  assert.deepEqual([acks[0].sequence, acks[0].error, acks[0].result?.firstParticle], [sequence, "", 2n]);
  assert.notEqual(acks[1].error, "");
  assert.deepEqual([(await state()).particles.length, player.figures.refused], [2, 1]);
});

test("inputs do not pile up while there is no server", LIMIT, async (t) => {
  const { server, player, acks } = await seated(t);
  await server.kill();
  const sequences = Array.from({ length: 257 }, () => player.send(SHOT));
  await eventually(() => acks.length);
  assert.deepEqual(
    acks.map(({ sequence, error }) => [sequence, error]),
    [[sequences[256], "256 inputs are already waiting for the server"]],
  );
});

test("a new player takes the ticket over and is heard, until the seat is given up", LIMIT, async (t) => {
  const { connection, ticket, player, acks, state } = await seated(t);
  player.send(SHOT);
  await eventually(() => acks.length);
  const successor = new Player(connection, ticket);
  await player.follower.until(() => player.follower.finished);
  assert.equal(player.follower.error?.code, Code.Aborted);
  await successor.follower.until(() => successor.follower.state === "live");
  successor.send(SHOT);
  await eventually(async () => (await state()).particles.length === 3);

  successor.close();
  await connection.leave(ticket);
  assert.equal((await connection.listSessions())[0].seatsTaken, 0);
});

test("a player keeps its seat through a crash, and its move arrives", LIMIT, async (t) => {
  const { server, player } = await seated(t, true);
  await server.kill();
  player.move({ position: [-1, 0, 0] });
  await server.restart();
  await player.follower.until(() => (batOnServer(player)?.position[0] ?? 0) < -1 + 1e-9);
  assert.deepEqual(
    [player.follower.figures.reconnects, player.follower.roster.players[0].connected],
    [1, true],
  );
});
