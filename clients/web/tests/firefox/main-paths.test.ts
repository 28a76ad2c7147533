import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import type { Browser, Page } from "puppeteer-core";
import { CUBE_OBJ } from "../files/samples.js";
import { quarters } from "../page/art.js";
import { tempFile } from "../page/browser.js";
import { botInMatch } from "../page/players.js";
import { create, createHockey, infoOf, playersOf, positionOf, RALLY, STILL } from "../page/scenes.js";
import { packageFolder, tempFolder } from "../support/folders.js";
import { Server } from "../support/server.js";
import { eventually } from "../support/wait.js";
import { tone } from "../support/wave.js";
import { startXvfb } from "../support/xvfb.js";
import { click, launchFirefox, safeAreaOf, says, sees } from "./firefox.js";

const ARTFUL = `
camera: {position: [0, 0, 10]}
colliders: [{mesh: {file: cube.obj}, position: [1, 0, 0], color: "#ff0000"}]
particles: [{position: [-2, 0, 0], radius: 0.5}]
looks: {balls: [{texture: {file: ball.png}}], sounds: [{asset: {file: ping.wav}}]}`;

/** BiDi cannot drag from outside the browser, so the page is sent the event that such a drag ends in. */
async function drop(page: Page, files: Record<string, string | Buffer>): Promise<void> {
  const contents = Object.entries(files).map(([name, content]) => ({
    name,
    bytes: [...Buffer.from(content)],
  }));
  await page.evaluate((contents) => {
    const dataTransfer = new DataTransfer();
    for (const { name, bytes } of contents) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, contents);
}

describe("the main paths in Firefox", () => {
  const webRoot = tempFolder();
  let screen: Awaited<ReturnType<typeof startXvfb>>;
  let browser: Browser;
  before(async () => {
    execFileSync(process.execPath, [join(packageFolder, "tools/build.js"), webRoot]);
    screen = await startXvfb("800x700");
    browser = await launchFirefox(screen.display);
  });
  after(async () => {
    await browser?.close();
    await screen?.stop();
  });

  /** Each test has a server and a tab of its own, and fails if the page logs an error. */
  function test(title: string, body: (server: Server, page: Page) => Promise<void>): void {
    void it(title, async () => {
      const server = await Server.start({ flags: ["--web-root", webRoot] });
      const page = await browser.newPage();
      const complaints: string[] = [];
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => complaints.push(String(error)));
      page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      try {
        await body(server, page);
      } finally {
        await page.close();
        await server.stop();
        assert.deepEqual(complaints, []);
      }
    });
  }

  test("the list leads to a ball that moves, and Space pauses it", async (server, page) => {
    await create(server, "rally", RALLY);
    await page.goto(server.url);
    await click(page, "rally");
    await eventually(() => page.url().endsWith("?session=rally"));
    await page.waitForSelector(".safe-area");
    await sees(page, "blue", ({ x }) => x < -40);
    await sees(page, "blue", ({ x }) => x > 40);
    await page.keyboard.press(" ");
    await says(page, "Paused");
  });

  test("a game's link leads to a match, in which the mouse moves the paddle", async (server, page) => {
    await createHockey(server, "--paused");
    await page.goto(`${server.url}?session=hockey`);
    await page.locator(".lobby input").fill("Ann");
    await click(page, "Find a match");
    await says(page, "you · red");
    const match = (await botInMatch(server, "hockey", "Bo")).ticket.session;
    await says(page, "Live");
    assert.deepEqual(await playersOf(server, match), ["red: Ann", "blue: Bo"]);

    const { x, y, width, height } = await safeAreaOf(page);
    for (const side of [1, -1]) {
      await page.mouse.move(x + (0.5 + 0.3 * side) * width, y + 0.8 * height);
      await eventually(async () => side * ((await positionOf(server, match, "red paddle"))?.[0] ?? 0) > 0.2);
      await sees(page, "red", (patch) => side * patch.x > 15);
    }
    await server.carom("change-counter", match, "red", "--set", "7");
    await says(page, "You win");
  });

  test("a scene is dropped with its mesh and its art, and another is picked", async (server, page) => {
    await page.goto(server.url);
    await says(page, "No sessions yet");
    const art = { "ball.png": quarters(...Array(4).fill(0x00ff00ff)), "ping.wav": tone(0.1) };
    await drop(page, { "artful.yaml": ARTFUL, "cube.obj": CUBE_OBJ, ...art });
    await says(page, "Live");
    await page.waitForSelector('[aria-label="Mute"]', { visible: true });
    await sees(page, "red", ({ x }) => x > 30);
    await sees(page, "green", ({ x }) => x < -30);
    await click(page, "Mute");
    await click(page, "Turn sound on");

    await (await page.$("input[type=file]"))!.uploadFile(tempFile("picked.yaml", STILL));
    await says(page, "picked\nLive");
    assert.equal(Number((await infoOf(server, "picked")).info.particle_count), 1);
  });

  test("the gallery runs an example, and seats a player in a game", async (server, page) => {
    await page.goto(server.url);
    await click(page, "Run Classic");
    await says(page, "classic\nLive");
    await page.waitForSelector(".safe-area");
    await sees(page, "blue", ({ area }) => area > 20);
    await click(page, "All sessions");
    await click(page, "Play Air hockey");
    await says(page, "you · red");
  });
});
