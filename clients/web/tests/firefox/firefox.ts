// Debian's Firefox, driven over WebDriver BiDi. Playwright drives only a Firefox of its own.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PNG } from "pngjs";
import puppeteer, { type Browser, type Page } from "puppeteer-core";
import { type Hue, type Patch, patchOf } from "../page/pixels.js";
import { eventually } from "../support/wait.js";

const PROGRAMS = ["firefox-esr", "firefox"];
export const WINDOW = { width: 720, height: 520 };

/** Starts $CAROM_FIREFOX, or else a Firefox on PATH. It draws WebGL with Mesa, which needs a display. */
export function launchFirefox(display: string): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CAROM_FIREFOX ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("firefox-esr is not on PATH, and CAROM_FIREFOX is not set");
  return puppeteer.launch({
    browser: "firefox",
    executablePath,
    headless: false,
    env: { ...process.env, DISPLAY: display },
    defaultViewport: WINDOW,
    timeout: 120_000,
    // Without DNS it reaches nothing but the tests' servers, which go by number.
    extraPrefsFirefox: {
      "webgl.force-enabled": true,
      "network.dns.disabled": true,
      "ui.prefersReducedMotion": 1,
    },
  });
}

/** Waits until the text is to be seen. The page may navigate meanwhile. */
export async function says(page: Page, text: string): Promise<void> {
  await eventually(async () =>
    (await page.evaluate(() => document.body.innerText).catch(() => "")).includes(text),
  );
}

/** Clicks the button or link with this label, or whose text starts with it. */
export async function click(page: Page, name: string): Promise<void> {
  const named = `@aria-label="${name}" or starts-with(normalize-space(), "${name}")`;
  await page.locator(`::-p-xpath(//*[self::button or self::a][${named}])`).click();
}

export function safeAreaOf(page: Page) {
  return page.$eval(".safe-area", (area) => {
    const { x, y, width, height } = area.getBoundingClientRect();
    return { x, y, width, height };
  });
}

/** Waits for a patch that passes the test. Its centre is in pixels from the middle of the safe area. */
export function sees(page: Page, hue: Hue, passes: (patch: Patch) => boolean): Promise<Patch> {
  return eventually(async () => {
    const shot = await page.screenshot({ clip: await safeAreaOf(page) });
    const { width, height, data } = PNG.sync.read(Buffer.from(shot));
    const found = patchOf({ width, data, channels: [0, 1, 2] }, hue);
    const patch = found && { ...found, x: found.x - width / 2, y: found.y - height / 2 };
    return patch && passes(patch) ? patch : undefined;
  });
}
