import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { WebSocket } from "ws";
import { Connection, type ConnectionOptions } from "../../src/lib/index.js";
import type { Server } from "../support/server.js";
import { seeded } from "./seeded.js";

/** A port on loopback that leads to the server's, through a link that can be slow, uneven, deaf or cut. */
export async function startRelay(server: Server) {
  const sockets = new Set<Socket>();
  const random = seeded(1);
  const link = {
    /** Each way, as are the next three. */
    delayMs: 0,
    /** Up to this much more. */
    jitterMs: 0,
    /** Nothing passes for this long, after each spell of half to one and a half times `betweenStallsMs`. */
    stallMs: 0,
    betweenStallsMs: 4000,
    /** What the server sends is lost. */
    deaf: false,
    lostBytes: 0,
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  const pump = (from: Socket, to: Socket, isReply: boolean) => {
    const stallAfter = (ms: number) => ms + (0.5 + random()) * link.betweenStallsMs;
    let [dueMs, stallAtMs] = [0, stallAfter(performance.now())];
    let written = Promise.resolve();
    sockets.add(from.setNoDelay());
    from.on("error", () => {}).on("close", () => void written.then(() => to.destroySoon()));
    from.on("data", (data) => {
      if (isReply && link.deaf) return void (link.lostBytes += data.length);
      dueMs = Math.max(dueMs, performance.now() + link.delayMs + random() * link.jitterMs);
      while (dueMs >= stallAtMs + link.stallMs) stallAtMs = stallAfter(stallAtMs + link.stallMs);
      if (dueMs >= stallAtMs) dueMs = stallAtMs + link.stallMs;
      const due = setTimeout(Math.max(dueMs - performance.now(), 0));
      written = written.then(() => due).then(() => void to.write(data));
    });
  };
  const relay = createServer((client) => {
    const upstream = connect(Number(new URL(server.url).port), "127.0.0.1");
    pump(client, upstream, false);
    pump(upstream, client, true);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  const close = () => {
    relay.close();
    link.cut();
  };
  return { host: `127.0.0.1:${(relay.address() as AddressInfo).port}`, link, close };
}

/** A connection through such a relay. */
export async function relayed(t: TestContext, server: Server, options: ConnectionOptions = {}) {
  const { host, link, close } = await startRelay(server);
  const connection = new Connection(`ws://${host}/socket`, { WebSocket, ...options });
  t.after(() => {
    connection.close();
    close();
  });
  return { connection, link };
}
