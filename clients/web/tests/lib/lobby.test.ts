import assert from "node:assert/strict";
import { test } from "node:test";
import { Code, Follower, fromJson, Lobby, Player, SceneSchema, Sessions } from "../../src/lib/index.js";
import { eventually } from "../support/wait.js";
import { relayed } from "./relay.js";
import { LIMIT, serve, SESSION as session } from "./served.js";

const DUEL = {
  lobby: { min_players: 2, grace: 600 },
  seats: ["red", "blue"].map((name) => ({ name, spawns: [{ particle: { group: name } }] })),
};

test("a movable player goes on in the match that it is moved to", LIMIT, async (t) => {
  const { connection } = await serve(t, DUEL);
  const play = async (name: string, movable = false) => {
    const ticket = await connection.call(Lobby.method.joinOrCreate, { session, name });
    const player = new Player(connection, ticket, { movable });
    await player.follower.until(() => player.seat !== undefined);
    return player;
  };
  const [bo, ann] = [await play("Bo", true), await play("Ann")];
  ann.close();
  await bo.follower.until(() => bo.follower.roster.players.some(({ connected }) => !connected));
  const cy = await play("Cy");
  await connection.leave(ann.ticket);

  await bo.follower.until(() => bo.follower.info.name === cy.ticket.session && bo.may("spawn"));
  assert.deepEqual(
    [bo.ticket.session, bo.follower.session, bo.seat?.name],
    [cy.ticket.session, cy.ticket.session, "blue"],
  );
  bo.send({ kind: { case: "spawn", value: {} } });
  await cy.follower.until(() => cy.follower.replica.particleCount === 1);
  assert.equal(
    cy.follower.groups[cy.follower.replica.sample(cy.follower.replica.latestTick)[0].group],
    "blue",
  );
});

test("a stream takes a fresh token, and ends with that one", LIMIT, async (t) => {
  const { server, resume } = await serve(t, {}, { secret: true });
  await resume();
  const connection = server.connect({ token: await server.token("viewer") });
  const follower = new Follower(connection, session);
  await follower.until(() => follower.state === "live");
  connection.renewToken(await server.token("viewer", "*", "--ttl", "2s"));
  await assert.rejects(
    follower.until(() => false),
    { code: Code.Unauthenticated, message: /expired/ },
  );
  assert.equal(follower.figures.reconnects, 0);
});

test("a watcher hears of each session once, across a broken connection", LIMIT, async (t) => {
  const { server, connection: admin } = await serve(t);
  const { connection, link } = await relayed(t, server);
  const make = (name: string) =>
    admin.call(Sessions.method.createSession, { session: name, scene: fromJson(SceneSchema, {}) });
  const news: string[] = [];
  const stop = new AbortController();
  const watching = connection.watchSessions(
    {},
    ({ removed, added }) =>
      news.push(...removed.map((name) => `-${name}`), ...added.map(({ name }) => `+${name}`)),
    { signal: stop.signal },
  );
  await eventually(() => news.length === 1);
  await make("first");
  await eventually(() => news.length === 2);

  link.deaf = true;
  await admin.call(Sessions.method.deleteSession, { session: "first" });
  await make("second");
  link.cut();
  link.deaf = false;
  await eventually(() => news.length >= 4);
  assert.deepEqual(news, [`+${session}`, "+first", "-first", "+second"]);
  stop.abort();
  await assert.rejects(watching, { code: Code.Cancelled });
});
