// Where the page looks, what it lets one see through, and where a click puts a ball.
import assert from "node:assert/strict";
import type { JsonObject } from "@bufbuild/protobuf";
import { startSession } from "../view/site.js";
import { assertNear, MESHES } from "../view/scenes.js";
import { eventually } from "../support/wait.js";
import { inBrowser, press, reaches, type Rig } from "./browser.js";
import { sees, spot } from "./pixels.js";

async function watch(rig: Rig, scene: JsonObject) {
  const server = await rig.serve();
  const started = await startSession(server.connect(), scene);
  const page = await rig.open(`${server.url}?session=${started.session}`);
  await reaches(page, "Paused");
  const click = async (across: number, down: number) => {
    const { x, y } = await spot(page, across, down);
    await page.mouse.click(x, y);
  };
  const ballsOnceThereAre = (count: number) =>
    eventually(async () => {
      const balls = await started.particles();
      return balls.length >= count ? balls : undefined;
    });
  return { ...started, page, click, ballsOnceThereAre };
}

inBrowser("viewing", (test) => {
  test("under a plane lock, a click spawns on the plane of play", async (rig) => {
    const { click, ballsOnceThereAre } = await watch(rig, {
      planeLock: [0, 1, 0],
      camera: { position: [0, 4, 4], target: [0, 0, 0] },
      colliders: [{ box: { halfExtents: [2, 0.1, 2] } }],
      particles: [{ position: [1, 0.15, 0] }],
    });
    await click(0.5, 0.35);
    const [x, y, z] = (await ballsOnceThereAre(2))[1].position;
    assertNear([x, y], [0, 0.15], 0.01);
    assert.ok(z < -0.5, `the ball is at z = ${z}`);
  });

  test("a click that only leaves a text field spawns nothing", async (rig) => {
    const { page, click, ballsOnceThereAre } = await watch(rig, {
      camera: { position: [0, 0, 10], target: [0, 0, 0] },
    });
    await press(page, "Panel");
    const field = page.getByRole("textbox").first();
    await field.click();
    await click(0.3, 0.3);
    assert.equal(await field.evaluate((input) => input.matches(":focus")), false);
    await click(0.7, 0.3);
    // Commands apply in order, so a ball from the first click would be the first.
    const [first, ...rest] = await ballsOnceThereAre(1);
    assert.deepEqual([first.position[0] > 0, rest], [true, []]);
  });

  test("a fountain over a bare floor is framed before it has begun", async (rig) => {
    // The one ball rises 5 m, and lands 6 m away after 2 s.
    const particle = {
      position: [0, 0.2, 0],
      velocity: [3, 10, 0],
      radius: 0.1,
      count: "1",
      color: "#ff0000",
    };
    const { page, step } = await watch(rig, {
      gravity: [0, -10, 0],
      colliders: [{ plane: {} }],
      emitters: [{ particle, rate: 60 }],
    });
    await step(60);
    const top = await sees(page, "red", ({ y }) => y < -40);
    await step(58);
    await sees(page, "red", ({ x, y }) => x > top.x + 40 && y > top.y + 100);
  });

  test("a shield is solid again once the ball has passed behind it", async (rig) => {
    const { page, step } = await watch(rig, {
      camera: { position: [0, 0, 10], target: [0, 0, 0] },
      colliders: [
        { box: { halfExtents: [1, 1, 0.1] }, position: [0, 0, 2], color: "#00ff00" },
        { mesh: MESHES.dish, color: "#0000ff" },
      ],
      particles: [{ position: [0, 0, -0.25], velocity: [0, -3, -3], radius: 0.15, color: "#ff0000" }],
    });
    // Both must be glass for the ball to show.
    await sees(page, "red");
    await step(60);
    await sees(page, "green", ({ area }) => area > 5000);
    const { x, y } = await spot(page, 0.5, 0.5);
    await page.mouse.move(x - 100, y);
    await page.mouse.down();
    await page.mouse.move(x + 100, y, { steps: 2 });
    await page.mouse.up();
    await sees(page, "blue", ({ area }) => area > 1500);
  });
});
