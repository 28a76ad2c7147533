// Bindings, sticks, spin and placing, and what a script shows. The scripts report through the status line.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import type { Server } from "../support/server.js";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, reaches, type Rig, says, takeSeat, WINDOW } from "./browser.js";
import { type Point, sees, spot } from "./pixels.js";
import { fingersOn } from "./players.js";
import { create, infoOf, stateOf } from "./scenes.js";
import { FLIPPERS, RING, TABLE } from "./seat-scenes.js";

async function seated(rig: Rig, scene: string, device = WINDOW): Promise<{ server: Server; page: Page }> {
  const server = await rig.serve();
  await create(server, "game", scene);
  const page = await rig.open(`${server.url}?session=game`, device);
  await takeSeat(page, "Ann", "one");
  await reaches(page, "Live");
  return { server, page };
}

/** A point of a control, by shares of its width and height. */
async function pointOf(control: Locator, across = 0.5, down = 0.5): Promise<Point> {
  const { x, y, width, height } = (await control.boundingBox())!;
  return { x: x + across * width, y: y + down * height };
}

async function status(page: Page, text: string): Promise<void> {
  await page.getByRole("status", { name: "Status", exact: true }).getByText(text, { exact: true }).waitFor();
}

const ballOf = async (server: Server) => (await stateOf(server, "game")).particles[0];

inBrowser("a seat's controls", (test) => {
  test("keys press and release, win over shortcuts, and are held through resets and rights", async (rig) => {
    const { server, page } = await seated(rig, FLIPPERS);
    await says(page, "Left: Z or Left Shift · Right: H");
    await page.keyboard.down("z");
    await status(page, "left up, right down");
    await page.keyboard.down("h");
    await status(page, "left up, right up");
    assert.ok(await page.getByRole("complementary", { name: "Panel" }).isHidden());
    await page.keyboard.up("z");
    await status(page, "left down, right up");

    const epochOf = async () => (await infoOf(server, "game")).info.epoch;
    const before = await epochOf();
    await server.carom("reset", "game");
    assert.notEqual(await epochOf(), before);
    await eventually(async () => (await infoOf(server, "game")).standing.status === "left down, right up");

    // A tilt drops the flippers and takes the right away, until the next.
    await page.keyboard.press("t");
    await status(page, "left down, right down");
    await page.getByRole("button", { name: "Left", disabled: true }).waitFor();
    await page.keyboard.press("z");
    await page.keyboard.press("t");
    await status(page, "left down, right up");
    assert.equal(await page.locator(".toast:visible").count(), 0);

    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await status(page, "left down, right down");
  });

  test("two fingers work two buttons, and the game stays in sight either way up", async (rig) => {
    const { page } = await seated(rig, FLIPPERS, { ...PHONE, viewport: { width: 390, height: 844 } });
    const fingers = await fingersOn(page);
    const [left, right] = ["Left", "Right"].map((name) => page.getByRole("button", { name, exact: true }));
    for (const viewport of [page.viewportSize()!, { width: 844, height: 390 }]) {
      await page.setViewportSize(viewport);
      await fingers.press(0, await pointOf(left));
      await fingers.press(1, await pointOf(right));
      await status(page, "left up, right up");
      await fingers.lift(0);
      await status(page, "left down, right up");
      await fingers.lift(1);
      await status(page, "left down, right down");

      const scene = (await page.locator(".safe-area").boundingBox())!;
      assert.ok(
        scene.width * scene.height > 0.35 * 390 * 844,
        `the scene has ${scene.width} by ${scene.height}`,
      );
      for (const control of await page.locator(".pad-button, .plate:visible, .card").all()) {
        const { x, y, width, height } = (await control.boundingBox())!;
        const isBeside = x + width <= scene.x || x >= scene.x + scene.width;
        assert.ok(
          isBeside || y + height <= scene.y || y >= scene.y + scene.height,
          await control.innerText(),
        );
      }
    }
  });

  test("a stick and its keys steer as the camera sees it", async (rig) => {
    const { server, page } = await seated(rig, RING, PHONE);
    // The ball's drag makes its velocity follow the force: one metre a second at full force.
    const moves = (x: number, z: number) =>
      eventually(async () => {
        const [vx, , vz] = (await ballOf(server)).velocity ?? [0, 0, 0];
        return Math.hypot(vx - x, vz - z) < 0.05;
      });
    const stick = page.getByRole("group", { name: "Roll" });
    const fingers = await fingersOn(page);
    await fingers.press(0, await pointOf(stick));
    await fingers.move(0, await pointOf(stick, 0.5, -0.2));
    await moves(-1, 0);
    await fingers.move(0, await pointOf(stick, 0.675, 0.5));
    await moves(0, -0.5);
    await fingers.lift(0);
    await moves(0, 0);

    await page.keyboard.down("s");
    await page.keyboard.down("ArrowLeft");
    await moves(Math.SQRT1_2, Math.SQRT1_2);
  });

  test("a ball is placed by a drag and struck with spin, and the script's words are shown", async (rig) => {
    const { server, page } = await seated(rig, TABLE, PHONE);
    await status(page, "Your turn <b>");
    await says(page, "Drag the ball to place it · Pull back elsewhere and let go to strike");
    assert.deepEqual(await page.locator(".card strong").allTextContents(), ["Ann", "Robo"]);
    await page.getByText("Card", { exact: true }).tap();
    assert.deepEqual(await page.getByRole("cell").allTextContents(), ["Ann", "3", "Robo", "4"]);
    await page.getByText("Card", { exact: true }).tap();

    const fingers = await fingersOn(page);
    const drag = async (from: Point, dx: number, dy: number) => {
      await fingers.press(0, from);
      await fingers.move(0, { x: from.x + dx, y: from.y + dy });
      await fingers.lift(0);
    };
    const [ball, middle] = [await sees(page, "blue"), await spot(page, 0.5, 0.5)];
    await drag({ x: middle.x + ball.x, y: middle.y + ball.y }, 150, 0);
    await eventually(async () => (await ballOf(server)).position?.[0] === 0.25);

    const elsewhere = await spot(page, 0.2, 0.3);
    await drag(elsewhere, 0, 25);
    await says(page, "Harder than that.");

    // The top of the ball, pulled straight back: it rolls forward, about -x.
    const spin = page.getByRole("group", { name: "Spin" });
    await fingers.press(0, await pointOf(spin, 0.5, 0.03));
    await fingers.lift(0);
    await drag(elsewhere, 0, 150);
    await status(page, "Robo's turn");
    const struck = await ballOf(server);
    assert.ok(struck.velocity[2] < -0.009 && !struck.velocity[1], String(struck.velocity));
    assert.ok(
      Math.abs(struck.spin[0] + 0.125) < 0.01 && Math.abs(struck.spin[1]) < 0.01,
      String(struck.spin),
    );

    await page.getByRole("group", { name: "Spin" }).and(page.locator("[aria-disabled=true]")).waitFor();
    assert.equal(await page.getByRole("note", { name: "Help", includeHidden: true }).textContent(), "");
    await server.carom("end-round", "game", "--winner", "two");
    await says(page, "Robo wins");
    await page.locator(".headline").getByRole("cell", { name: "4" }).waitFor();
  });
});
