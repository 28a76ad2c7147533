// A second site on loopback, which is a reverse proxy for caromd under /carom/.
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import type { Rig } from "./browser.js";

/** As nginx does unless told otherwise, it puts the server's address in Host, so Origin no longer matches. */
export async function startProxy(rig: Rig, serverAddress: () => string): Promise<string> {
  const forward = ({ url = "", method, headers }: IncomingMessage) =>
    request(`http://${serverAddress()}${url.replace("/carom/", "/")}`, {
      method,
      headers: { ...headers, host: serverAddress() },
      agent: false,
    }).end();
  const join = (from: Duplex, to: Duplex) => pipeline(from, to, from, () => {});
  const headOf = ({ statusCode, statusMessage, headers }: IncomingMessage) =>
    [
      `HTTP/1.1 ${statusCode} ${statusMessage}`,
      ...Object.entries(headers).map((pair) => pair.join(": ")),
      "\r\n",
    ].join("\r\n");

  const proxy = createServer((asked, answer) => {
    if (!asked.url?.startsWith("/carom/")) return void answer.writeHead(404).end();
    forward(asked)
      .on("response", (reply) => reply.pipe(answer.writeHead(reply.statusCode!, reply.headers)))
      .on("error", () => answer.destroy());
  });
  proxy.on("upgrade", (asked, browser) => {
    browser.on("error", () => browser.destroy());
    if (asked.url !== "/carom/socket") return void browser.destroy();
    forward(asked)
      .on("response", (refusal) => browser.end(headOf(refusal.resume())))
      .on("error", () => browser.destroy())
      .on("upgrade", (reply, server) => {
        browser.write(headOf(reply));
        join(browser, server);
      });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  rig.atEnd(() => {
    proxy.close();
    proxy.closeAllConnections();
  });
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}
