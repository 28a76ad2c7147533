// Real tabs in Chromium, on a real server with a fresh bundle.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import type { Browser, BrowserContext, BrowserContextOptions, Page } from "playwright-core";
import { launchChromium } from "../support/chromium.js";
import { packageFolder, tempFolder } from "../support/folders.js";
import { Server, type ServerOptions } from "../support/server.js";

const TIMEOUT_MS = 60_000;

// Small, since WebGL is drawn in software.
export const WINDOW: BrowserContextOptions = { viewport: { width: 720, height: 520 } };
export const PHONE: BrowserContextOptions = {
  viewport: { width: 390, height: 640 },
  hasTouch: true,
  isMobile: true,
};

/** What Chromium itself logs while a server is away or turns a socket down. A page cannot prevent it. */
export const FAILED_CONNECTION =
  /^WebSocket connection to .* failed|^Failed to load resource: net::ERR_CONNECTION/;

/** What one test starts. It fails the test if a tab logs an error, or asks anything of another origin. */
export class Rig {
  /** Every address that the tabs have asked for. */
  readonly requests: string[] = [];
  /** Errors on the console that this test provokes. */
  tolerated: RegExp | undefined;
  /** Those that a tab may reach besides its own. */
  readonly otherHosts: string[] = [];

  readonly #complaints: string[] = [];
  readonly #contexts: BrowserContext[] = [];
  readonly #cleanups: (() => unknown)[] = [];

  constructor(
    private readonly browser: Browser,
    private readonly webRoot: string,
  ) {}

  async serve({ flags = [], ...options }: ServerOptions = {}): Promise<Server> {
    const server = await Server.start({ ...options, flags: ["--web-root", this.webRoot, ...flags] });
    this.atEnd(() => server.stop());
    return server;
  }

  /** Opens a tab that shares nothing with the others. */
  async open(url: string, device = WINDOW): Promise<Page> {
    const context = await this.browser.newContext({ ...device, locale: "en-GB", reducedMotion: "reduce" });
    this.#contexts.push(context);
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    const note = (address: string) => {
      this.requests.push(address);
      if (![new URL(url).host, ...this.otherHosts].includes(new URL(address).host))
        this.#complaints.push(`a request for ${address}`);
    };
    page.on("request", (request) => note(request.url()));
    page.on("websocket", (socket) => note(socket.url()));
    page.on("pageerror", (error) => this.#complaints.push(error.stack ?? error.message));
    // Chromium also logs here whatever the content security policy blocks.
    page.on("console", (message) => {
      if (message.type() === "error" && !this.tolerated?.test(message.text()))
        this.#complaints.push(message.text());
    });
    await page.goto(url);
    return page;
  }

  atEnd(cleanup: () => unknown): void {
    this.#cleanups.unshift(cleanup);
  }

  async run(body: (rig: Rig) => Promise<void>): Promise<void> {
    try {
      await body(this);
    } finally {
      for (const context of this.#contexts) await context.close();
      for (const cleanup of this.#cleanups) await cleanup();
      // If the test has failed as well, these are the likelier cause.
      assert.deepEqual(this.#complaints, []);
    }
  }
}

type Test = (name: string, body: (rig: Rig) => Promise<void>) => void;

/** The tests of a suite share one browser and one bundle. */
export function inBrowser(name: string, declare: (test: Test) => void): void {
  describe(name, () => {
    const webRoot = tempFolder();
    let browser: Browser;
    before(async () => {
      execFileSync(process.execPath, [join(packageFolder, "tools/build.js"), webRoot]);
      browser = await launchChromium();
    });
    after(() => browser.close());
    declare((title, body) => void it(title, () => new Rig(browser, webRoot).run(body)));
  });
}

export function tempFile(name: string, text: string): string {
  const path = join(tempFolder(), name);
  writeFileSync(path, text);
  return path;
}

/** Waits until the state beside the session's name is this one. */
export async function reaches(page: Page, state: string): Promise<void> {
  await page.getByRole("status", { name: "State" }).getByText(state, { exact: true }).waitFor();
}

/** Waits until the text is to be seen. */
export async function says(page: Page, text: string | RegExp): Promise<void> {
  await page.getByText(text).filter({ visible: true }).first().waitFor();
}

/** By the keyboard, which leaves the pointer where it is. */
export async function press(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name, exact: true, disabled: false }).press("Enter");
}

export async function type(page: Page, name: string, text: string): Promise<void> {
  const field = page.getByRole("textbox", { name, exact: true });
  await field.fill(text);
  await field.press("Enter");
}

export async function takeSeat(page: Page, name: string, seat: string): Promise<void> {
  await press(page, "Take a seat");
  await page.getByRole("textbox", { name: "Your name" }).fill(name);
  await press(page, `Sit here: ${seat}`);
  await says(page, `you · ${seat}`);
}
