import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import { type Content, sampleGltf } from "../files/samples.js";
import { tempFolder } from "../support/folders.js";
import { quarters } from "./art.js";
import { inBrowser, PHONE, reaches, says, tempFile } from "./browser.js";
import { sees } from "./pixels.js";
import { create, infoOf, STILL } from "./scenes.js";

const PYRAMID = "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nv 0 1 0\nf 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n";
const SCENE = `
camera: {position: [0, 1, 4]}
colliders: [{mesh: {file: models/pyramid.obj}, color: "#00ff00"}]`;

/** As from a file manager: Chromium itself makes the events. */
async function drop(page: Page, sheet: string, files: Record<string, Content>): Promise<void> {
  const browser = await page.context().newCDPSession(page);
  const folder = tempFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  const paths = readdirSync(folder).map((name) => join(folder, name));
  const drag = { x: 200, y: 300, data: { items: [], files: paths, dragOperationsMask: 1 } };
  await browser.send("Input.dispatchDragEvent", { type: "dragEnter", ...drag });
  await browser.send("Input.dispatchDragEvent", { type: "dragOver", ...drag });
  await says(page, sheet);
  await browser.send("Input.dispatchDragEvent", { type: "drop", ...drag });
}

inBrowser("starting a session from files", (test) => {
  test("a scene with its mesh is dropped on the list, and again on its own page", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    await says(page, "No sessions yet");
    const scripts = () => rig.requests.filter((address) => address.endsWith(".js")).length;
    const scriptsAtFirst = scripts();
    await drop(page, "to start a session", { "desert.yaml": SCENE });
    await says(page, /No session was started.*pyramid\.obj/);
    assert.ok(scripts() > scriptsAtFirst, "the readers of files are loaded only now");

    for (const name of ["desert", "desert-2"]) {
      await drop(page, "to start a session", { "desert.yaml": SCENE, "pyramid.obj": PYRAMID });
      await page.waitForURL(`${server.url}?session=${name}`);
      await sees(page, "green", ({ area }) => area > 2000);
    }
  });

  test("a mesh is showered with balls, whether dropped or picked on a phone", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url, PHONE);
    const choosing = page.waitForEvent("filechooser");
    await page.getByRole("button", { name: "Choose files" }).tap();
    await (await choosing).setFiles(tempFile("picked.obj", PYRAMID));
    await page.waitForURL(`${server.url}?session=picked`);
    await page.goto(server.url);
    await page.getByRole("link", { name: /picked/ }).waitFor();

    await drop(page, "to start a session", { "dropped.obj": PYRAMID });
    await page.waitForURL(`${server.url}?session=dropped`);
    await reaches(page, "Live");
    const { setting, info } = await infoOf(server, "dropped");
    assert.ok(setting.colliders.some(({ collider }: { collider: object }) => "mesh" in collider));
    assert.ok(Number(info.particle_count) > 0);
  });

  test("the decoder for Draco is fetched only for a model that needs it", async (rig) => {
    const server = await rig.serve();
    for (const [name, fetches] of [
      ["posed", 0],
      ["draco_skinned", 1],
    ] as const) {
      const page = await rig.open(server.url);
      await says(page, /No sessions yet|1 session/);
      await drop(page, "to start a session", { [`${name}.gltf`]: sampleGltf(name) });
      await page.waitForURL(`${server.url}?session=${name}`);
      assert.equal(rig.requests.filter((address) => address.includes("draco_decoder")).length, fetches);
      await page.close();
    }
  });

  test("the mesh readers are fetched for an OBJ file, but not for glTF or to watch", async (rig) => {
    const server = await rig.serve();
    const fetches = () => rig.requests.filter((address) => address.includes("meshes-wasm")).length;
    for (const [name, content, expected] of [
      ["posed.gltf", sampleGltf("posed"), 0],
      ["pyramid.obj", PYRAMID, 1],
    ] as const) {
      const page = await rig.open(server.url);
      await says(page, /No sessions yet|1 session/);
      await drop(page, "to start a session", { [name]: content });
      await page.waitForURL(`${server.url}?session=${name.split(".")[0]}`);
      await page.close();
      assert.equal(fetches(), expected);
    }
    await reaches(await rig.open(`${server.url}?session=pyramid`), "Live");
    assert.equal(fetches(), 1);
  });

  test("a game is dropped with the folder of its script and its art", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    await says(page, "No sessions yet");
    await drop(page, "to start a session", {
      "bowls.yaml": `${STILL.replace(', color: "#0000ff"', "")}
script: {file: bowls/rules.lua}
looks: {balls: [{texture: {file: bowls/art/ball.png}}]}`,
      "bowls/rules.lua": 'function on_start() carom.apply{set_display = {status = "Roll up"}} end\r\n',
      "bowls/art/ball.png": quarters(...Array(4).fill(0x00ff00ff)),
    });
    await page.waitForURL(`${server.url}?session=bowls`);
    await sees(page, "green", ({ x }) => x < -40);
    await says(page, "Roll up");
  });

  test("a picture, a cut-off file and readers that cannot be fetched each get plain words", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    await says(page, "No sessions yet");
    rig.tolerated = /net::ERR_FAILED/;
    await page.route("**/*.js", (route) => route.abort());
    await drop(page, "to start a session", { "a.obj": PYRAMID });
    await says(page, /No session was started.*could not be loaded.*reload the page/);
    await page.unrouteAll();
    await page.reload();
    await says(page, "No sessions yet");
    await drop(page, "to start a session", { "photo.stl": quarters(1, 2, 3, 4) });
    await says(page, "photo.stl: is a PNG picture, not a mesh");
    await drop(page, "to start a session", { "half.obj": PYRAMID.slice(0, -3) });
    await says(page, /half\.obj:9: .*cut off/);
  });

  test("the server's refusal of a scene names the file and the line", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    await says(page, "No sessions yet");
    await drop(page, "to start a session", { "bad.yaml": "particles:\n  - {}\n  - {radius: -1}\n" });
    await says(page, /No session was started.*bad\.yaml:3.*radius/);
  });

  test("a watcher may not, and the admin of one session gets that name", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "still", STILL);
    const page = await rig.open(`${server.url}#token=${await server.token("viewer")}`);
    await says(page, "1 session");
    assert.equal(await page.getByRole("button", { name: "New session" }).count(), 0);
    await drop(page, "takes an admin’s token", { "mine.yaml": STILL });
    await says(page, /No session was started.*takes an admin’s token/);
    assert.doesNotMatch(await server.carom("list"), /mine/);

    await page.goto(`${server.url}#token=${await server.token("admin", "lab")}`);
    await says(page, "“lab” is not running");
    await drop(page, "to start a session", { "mine.yaml": STILL });
    await page.waitForURL(`${server.url}?session=lab`);
  });
});
