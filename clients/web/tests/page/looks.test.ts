// A scene's Looks, as the page draws them under its content security policy.
import assert from "node:assert/strict";
import { fromJson, type JsonObject } from "@bufbuild/protobuf";
import { PNG } from "pngjs";
import { CommandSchema, type Connection } from "../../src/lib/index.js";
import { eventually } from "../support/wait.js";
import { startSession } from "../view/site.js";
import { quarters, squareGlb, TEXTURED } from "./art.js";
import { inBrowser, reaches, type Rig, says } from "./browser.js";

const [RED, GREEN, BLUE, CLEAR] = [0xff0000ff, 0x00ff00ff, 0x0000ffff, 0xffffff00];
// Each shows 8 m across the safe area's shorter side, at the origin. From above, -z is at the top.
const FRONT = { position: [0, 0, 10], target: [0, 0, 0] };
const ABOVE = { position: [0, 10, 0], target: [0, 0, 0] };
// A stray makes the scene too large to frame whole, so the camera stays as it is given.
const STRAY = { sphere: {}, position: [0, 20, 20], hidden: true };
const BACKGROUND = "#600060";

type Upload = (file: Uint8Array) => Promise<JsonObject>;

function nameOf([red, green, blue]: Uint8Array): string {
  if (red === 0x60 && green === 0 && blue === 0x60) return "background";
  const most = Math.max(red, green, blue);
  const strong = [red, green, blue].map((channel) => Number(channel > 0.65 * most)).join("");
  if (most < 70) return "black";
  return { "100": "red", "010": "green", "001": "blue", "110": "yellow", "111": "white" }[strong] ?? strong;
}

function uploader(connection: Connection): Upload {
  return async (file) => ({ hash: await connection.uploadAsset(file) });
}

async function watch(rig: Rig, sceneWith: (upload: Upload) => JsonObject | Promise<JsonObject>) {
  const server = await rig.serve();
  const connection = server.connect();
  const scene = await sceneWith(uploader(connection));
  const looks = { background: BACKGROUND, ...(scene.looks as JsonObject) };
  // Paused, a scene with seats would be a game's template.
  const paused = !scene.seats;
  const { session, step } = await startSession(connection, { camera: FRONT, ...scene, looks }, paused);
  const page = await rig.open(`${server.url}?session=${session}`);
  await reaches(page, paused ? "Paused" : "Waiting");
  /** The pixels at these points, which are in metres right and up from the middle, at the target. */
  const pixelsAt = async (points: number[][]) => {
    const { x, y, width, height } = (await page.locator(".safe-area").boundingBox())!;
    // Only the canvas: a notice may lie over it.
    await page.locator(".hud").evaluate((hud) => (hud.style.opacity = "0"));
    const png = PNG.sync.read(await page.screenshot());
    const scale = Math.min(width, height) / 8;
    return points.map(([right, up]) => {
      const [column, row] = [x + width / 2 + scale * right, y + height / 2 - scale * up].map(Math.floor);
      return png.data.subarray(4 * (row * png.width + column)).subarray(0, 3);
    });
  };
  const shows = async (...wanted: [right: number, up: number, color: string][]) => {
    const points = wanted.map(([right, up]) => [right, up]);
    const seen = async () => (await pixelsAt(points)).map((pixel, i) => [...points[i], nameOf(pixel)]);
    await eventually(async () => (await seen()).join() === wanted.join()).catch(async () =>
      assert.deepEqual(await seen(), wanted),
    );
  };
  const apply = (command: JsonObject) => connection.apply(session, fromJson(CommandSchema, command));
  return { page, step, apply, pixelsAt, shows };
}

const loadsReader = (rig: Rig) => rig.requests.some((address) => address.includes("scenery"));

inBrowser("looks", (test) => {
  test("a ball takes the first look that fits it, whose number and stripe turn with it", async (rig) => {
    const { step, shows } = await watch(rig, () => ({
      camera: ABOVE,
      // A quarter of a turn in a second.
      particles: [{ radius: 3, color: "#0000ff", group: "stripes", spin: [Math.PI / 2, 0, 0] }],
      looks: {
        balls: [
          { particle: "2", number: "1" },
          { group: "stripes", number: "0", stripe: true },
          { number: "1" },
        ],
      },
    }));
    // The hole of the 0, its two sides, the disc, the band and the caps.
    await shows([0, 0, "white"], [-0.7, 0, "black"], [0.7, 0, "black"], [1.45, 0, "white"]);
    await shows(
      [2.5, 0, "blue"],
      [-2.5, 0, "blue"],
      [0, 2.6, "white"],
      [0, -2.6, "white"],
      [3.5, 0, "background"],
    );
    await step(60);
    await shows([0, 0, "white"], [0.7, 0, "white"], [2.4, 0, "white"], [2.1, 2.2, "blue"]);
    assert.equal(loadsReader(rig), false);
  });

  test("a texture has its top at the ball's +y and its middle at +z, and a colour tints it", async (rig) => {
    const { apply, shows } = await watch(rig, async (upload) => ({
      camera: ABOVE,
      particles: [{ radius: 3 }],
      looks: { balls: [{ texture: await upload(quarters(RED, GREEN, BLUE, 0xffffffff)) }] },
    }));
    await shows([-1.5, 1.5, "red"], [1.5, 1.5, "green"], [-1.5, -1.5, "blue"], [1.5, -1.5, "white"]);
    await apply({ changeParticle: { id: "1", color: "#ffff00" } });
    await shows([-1.5, 1.5, "red"], [1.5, -1.5, "yellow"]);
  });

  test("models have their base colours, vertex colours, textures and alpha", async (rig) => {
    const colored = (...baseColorFactor: number[]) => ({ pbrMetallicRoughness: { baseColorFactor } });
    const { shows } = await watch(rig, async (upload) => {
      const place = async (position: number[], square: Parameters<typeof squareGlb>[0]) => ({
        asset: await upload(squareGlb(square)),
        position,
      });
      const image = quarters(RED, GREEN, BLUE, CLEAR);
      const models = await Promise.all([
        place([-2.5, 2, 0], { material: colored(1, 1, 0, 1), tint: [0, 1, 1] }),
        place([0, 2, 0], { material: TEXTURED, image }),
        place([2.5, 2, 0], { material: { ...TEXTURED, alphaMode: "MASK" }, image }),
        place([0, -2, 0], { material: colored(1, 0, 0, 1) }),
        place([1, -2, 0.01], { material: { ...colored(0, 1, 0, 0.5), alphaMode: "BLEND" } }),
      ]);
      return { looks: { models } };
    });
    await shows(
      [-2.5, 2, "green"],
      [-0.5, 2.5, "red"],
      [0.5, 2.5, "green"],
      [-0.5, 1.5, "blue"],
      [0.5, 1.5, "white"],
      [2, 1.5, "blue"],
      [3, 1.5, "background"],
      [-0.5, -2, "red"],
      [0.5, -2, "yellow"],
    );
    assert.equal(loadsReader(rig), true);
  });

  test("a model rides on a hidden collider, and goes with it", async (rig) => {
    const { step, apply, shows } = await watch(rig, async (upload) => {
      const asset = await upload(squareGlb({ tint: [0, 1, 0] }));
      const arm = {
        name: "arm",
        box: {},
        color: "#ff0000",
        hidden: true,
        angularVelocity: [0, 0, Math.PI / 2],
      };
      const model = { asset, collider: "arm", position: [2, 0, 0], rotation: [0, 0, 90], scale: [0.2, 1, 1] };
      return { colliders: [arm, STRAY], looks: { models: [model] } };
    });
    await shows([2.8, 0, "green"], [2, 0.5, "background"], [0, 0, "background"]);
    await step(60);
    await shows([0, 2.8, "green"], [2.8, 0, "background"]);
    await apply({ removeCollider: { name: "arm" } });
    await shows([0, 2.8, "background"]);
  });

  test("a ball casts a shadow on a model", async (rig) => {
    const { shows, pixelsAt } = await watch(rig, async (upload) => ({
      camera: ABOVE,
      particles: [{ position: [0, 1, 0], radius: 1, color: "#ff0000" }],
      looks: {
        models: [
          { asset: await upload(squareGlb({ tint: [0, 1, 0] })), rotation: [-90, 0, 0], scale: [3, 3, 3] },
        ],
      },
    }));
    await shows([0, 0, "red"], [-0.9, -1.1, "green"]);
    const [shaded, lit] = await pixelsAt([
      [0.9, 1.1],
      [-0.9, -1.1],
    ]);
    assert.ok(shaded[1] < 0.75 * lit[1], `the green is ${shaded[1]} in the shade, and ${lit[1]} in the sun`);
  });

  test("bad art gives a message and a plain look", async (rig) => {
    const huge = quarters(RED, RED, RED, RED);
    huge.writeUInt32BE(60_000, 16);
    const { page, shows } = await watch(rig, async (upload) => ({
      colliders: [{ box: {}, color: "#0000ff", hidden: true }, STRAY],
      particles: [{ position: [2, 0, 0], radius: 0.5, color: "#00ff00" }],
      looks: {
        balls: [{ texture: await upload(Buffer.from("no picture")) }],
        models: [
          {
            asset: await upload(squareGlb({ material: TEXTURED, tint: [1, 1, 0], image: huge })),
            position: [-2, 0, 0],
          },
          { asset: await upload(squareGlb({}).subarray(0, 100)) },
        ],
      },
    }));
    await says(page, "image 1 of model 1: has 60000 × 32 pixels; the limit is 4096 a side (and 2 more)");
    await shows([-2, 0, "yellow"], [0, 0, "blue"], [2, 0, "green"]);
    await reaches(page, "Paused");
  });

  for (const asks of [false, true]) {
    test(`a scene with seats has labels and spin marks only if it asks (${asks})`, async (rig) => {
      const { page, shows } = await watch(rig, () => ({
        colliders: [{ name: "goal", box: {}, sensor: true, position: [4, 0, 0] }, STRAY],
        particles: [{ radius: 2, color: "#0000ff", spin: [1, 0, 0] }],
        seats: [{ name: "home" }],
        lobby: { minPlayers: 1 },
        looks: asks ? { labels: true, spinMarks: true } : {},
      }));
      await shows([-1, -1, asks ? "white" : "blue"], [1, -1, "blue"]);
      assert.equal(await page.getByText("0 inside").count(), Number(asks));
    });
  }

  test("the camera goes where a command sends it, and follows a ball", async (rig) => {
    const { step, apply, shows } = await watch(rig, () => ({
      particles: [
        { position: [3, 0, 0], radius: 0.2, color: "#00ff00" },
        { position: [0, 2, 0], velocity: [30, 0, 0], radius: 0.2, color: "#ff0000", group: "hero" },
      ],
      looks: { spinMarks: false },
    }));
    await shows([3, 0, "green"], [0, 2, "red"]);
    await apply({ setDisplay: { camera: { position: [3, 0, 10], target: [3, 0, 0] } } });
    await shows([0, 0, "green"], [-3, 2, "red"]);
    await apply({ setDisplay: { camera: { ...FRONT, follow: "hero" } } });
    await shows([0, 0, "red"], [3, -2, "green"]);
    await step(12);
    await shows([0, 0, "red"], [-3, -2, "green"]);
  });
});
