import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { TestContext } from "node:test";
import { WebSocket } from "ws";
import { Connection, type ConnectionOptions } from "../../src/lib/index.js";
import type { Server } from "../support/server.js";

/** A connection to the server through a link that can be slow, deaf or cut. */
export async function relayed(t: TestContext, server: Server, options: ConnectionOptions = {}) {
  const sockets = new Set<Socket>();
  const link = {
    /** Each way. */
    delayMs: 0,
    /** What the server sends is lost. */
    deaf: false,
    lostBytes: 0,
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  const pump = (from: Socket, to: Socket, isReply: boolean) => {
    sockets.add(from.setNoDelay());
    from.on("error", () => {}).on("close", () => to.destroy());
    from.on("data", (data) => {
      if (isReply && link.deaf) link.lostBytes += data.length;
      else setTimeout(() => to.write(data), link.delayMs);
    });
  };
  const relay = createServer((client) => {
    const upstream = connect(Number(new URL(server.url).port), "127.0.0.1");
    pump(client, upstream, false);
    pump(upstream, client, true);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  const { port } = relay.address() as AddressInfo;
  const connection = new Connection(`ws://127.0.0.1:${port}/socket`, { WebSocket, ...options });
  t.after(() => {
    connection.close();
    relay.close();
    link.cut();
  });
  return { connection, link };
}
