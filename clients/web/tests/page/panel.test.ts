import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, press, reaches, type } from "./browser.js";
import type { Point } from "./pixels.js";
import { fingersOn } from "./players.js";
import { create, createHockey, infoOf, STILL } from "./scenes.js";

async function onSlider(page: Page, name: string, share: number): Promise<Point> {
  const slider = page.getByRole("slider", { name, exact: true });
  await slider.evaluate((each) => each.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = (await slider.boundingBox())!;
  return { x: x + share * width, y: y + height / 2 };
}

async function swipe(page: Page, from: Point, across: number, down: number): Promise<void> {
  const fingers = await fingersOn(page);
  await fingers.press(0, from);
  for (const share of [0.03, 0.1, 0.3, 0.6, 1])
    await fingers.move(0, { x: from.x + share * across, y: from.y + share * down });
  await fingers.lift(0);
}

/** The names of the buttons over the scene that something else lies on, or that are outside the window. */
function coveredButtons(page: Page): Promise<(string | null)[]> {
  return page.locator(".hud :is(button, a):visible").evaluateAll((buttons) =>
    buttons
      .filter((button) => {
        const { left, right, top, height } = button.getBoundingClientRect();
        return [left + 4, right - 4].some(
          (x) => !button.contains(document.elementFromPoint(x, top + height / 2)),
        );
      })
      .map((button) => button.ariaLabel ?? button.textContent),
  );
}

inBrowser("the panel", (test) => {
  test("scrolls under a swipe that begins on a slider, which only a sideways drag sets", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL);
    const page = await rig.open(`${server.url}?session=still`, PHONE);
    await reaches(page, "Live");
    await page.getByRole("button", { name: "Panel" }).tap();
    const setting = async () => (await infoOf(server, "still")).setting;
    const scrolled = () => page.locator("#panel").evaluate((panel) => panel.scrollTop);

    await swipe(page, await onSlider(page, "Gravity x", 0.5), 50, 4);
    await eventually(async () => (await setting()).gravity?.[0] > 8);

    // On the track, and on the thumb.
    for (const [name, share, across] of [
      ["Wind x", 0.9, 0],
      ["Wind y", 0.5, 25],
      ["Drag", 0.7, -15],
    ] as const) {
      const from = await onSlider(page, name, share);
      const before = await scrolled();
      await swipe(page, from, across, -80);
      await eventually(async () => (await scrolled()) > before + 30);
      assert.equal(await page.getByRole("textbox", { name, exact: true }).inputValue(), "0");
    }
    assert.equal(await page.getByRole("slider", { name: "Wind x" }).inputValue(), "300");
    // Edits are sent in order, so any that a swipe made would be there before this one.
    await type(page, "Speed cap", "50");
    await eventually(async () => (await setting()).max_speed === 50);
    const { wind = [], drag = 0 } = await setting();
    assert.deepEqual([...wind, drag].filter(Boolean), []);
  });

  test("covers none of the page's buttons in a small window", async (rig) => {
    const server = await rig.serve();
    await createHockey(server);
    const page = await rig.open(`${server.url}?session=hockey`, { viewport: { width: 800, height: 600 } });
    await reaches(page, "Waiting");
    await press(page, "Panel");
    for (const [width, height] of [
      [800, 600],
      [720, 520],
      [640, 560],
      [1030, 600],
      [800, 400],
    ]) {
      await page.setViewportSize({ width, height });
      assert.deepEqual(await coveredButtons(page), [], `at ${width} by ${height}`);
    }
    await page.setViewportSize({ width: 800, height: 600 });
    await page.getByRole("button", { name: "Panel" }).click();
    await page.locator("#panel").waitFor({ state: "hidden" });
  });
});
