// Players who need no browser, and the fingers and tabs of those who do.
import type { Page } from "playwright-core";
import { Lobby, Player, type Ticket } from "../../src/lib/index.js";
import type { Server } from "../support/server.js";
import { press, says } from "./browser.js";
import type { Point } from "./pixels.js";

async function connected(server: Server, ticket: Ticket): Promise<Player> {
  const player = new Player(server.connect(), ticket);
  await player.follower.until(() => player.seat !== undefined);
  return player;
}

/** Takes the first free seat of a session, through the library. */
export async function botIn(server: Server, session: string, name: string): Promise<Player> {
  return connected(server, await server.connect().call(Lobby.method.join, { session, name }));
}

/** Finds a match of a game, through the library. */
export async function botInMatch(server: Server, game: string, name: string): Promise<Player> {
  return connected(server, await server.connect().call(Lobby.method.joinOrCreate, { session: game, name }));
}

export function sessionOn(page: Page): string {
  return new URL(page.url()).searchParams.get("session") ?? "";
}

/** From a game's page. Returns the match's name. */
export async function enterMatch(page: Page, name: string, button = "Find a match"): Promise<string> {
  await page.getByRole("textbox", { name: "Your name" }).fill(name);
  await press(page, button);
  await says(page, "you · ");
  return sessionOn(page);
}

/** Another tab of the same browser. */
export async function tabBeside(page: Page, url: string): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(url);
  return tab;
}

/** Real touches, several at once. Each finger has a number. */
export async function fingersOn(page: Page) {
  const browser = await page.context().newCDPSession(page);
  const down = new Map<number, Point>();
  const send = (type: "touchStart" | "touchMove" | "touchEnd", points: Iterable<[number, Point]>) =>
    browser.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: [...points].map(([id, { x, y }]) => ({ id, x, y })),
    });
  return {
    press: (id: number, at: Point) => send("touchStart", down.set(id, at)),
    move: (id: number, to: Point) => send("touchMove", down.set(id, to)),
    async lift(id: number): Promise<void> {
      await send("touchEnd", [[id, down.get(id)!]]);
      down.delete(id);
    },
  };
}
