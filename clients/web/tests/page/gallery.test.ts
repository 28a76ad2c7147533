import assert from "node:assert/strict";
import { File as NodeFile } from "node:buffer";
import { readdirSync } from "node:fs";
import { readDrop } from "../../src/files/index.js";
import { Sessions } from "../../src/lib/index.js";
import type { Example } from "../../src/page/list/examples.js";
import { repository } from "../support/folders.js";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, press, reaches, says } from "./browser.js";
import { sees } from "./pixels.js";
import { sessionOn } from "./players.js";
import { create, infoOf, STILL } from "./scenes.js";

const isOfGallery = (address: string) => /\/example(s\.json|-)/.test(address);

inBrowser("the gallery", (test) => {
  test("has every scene in examples/, each with a picture and all the files that it needs", async (rig) => {
    const server = await rig.serve();
    const connection = server.connect();
    const get = (address: string) => fetch(server.url + address);
    const examples: Example[] = await (await get("examples.json")).json();
    assert.deepEqual(
      examples.map(({ name }) => `${name}.yaml`),
      readdirSync(`${repository}/examples`)
        .filter((name) => name.endsWith(".yaml"))
        .sort(),
    );
    for (const { name, summary, picture, files, isGame } of examples) {
      assert.match(summary, /^.{20,160}$/, `examples/${name}.yaml must open with a short comment`);
      assert.ok(picture, `run: node tools/pictures.js ${name}`);
      assert.equal((await get(picture)).headers.get("content-type"), "image/jpeg");
      const fetched = Object.entries(files).map(
        async ([file, address]) =>
          new NodeFile([Buffer.from(await (await get(address)).arrayBuffer())], file) as File,
      );
      const scene = await (await readDrop(await Promise.all(fetched))).scene(connection);
      const { info } = await connection.call(Sessions.method.createSession, {
        session: name,
        scene,
        paused: true,
      });
      assert.equal(info?.isGame, isGame, name);
    }
  });

  test("runs an example at a click, on an empty server and later too", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    await says(page, "No sessions yet");
    const card = page.getByRole("button", { name: "Run Classic" });
    await card.getByText("One blue ball in a grey cube.").scrollIntoViewIfNeeded();
    await eventually(() => card.locator("img").evaluate((img: HTMLImageElement) => img.naturalWidth > 0));
    await card.click();
    await page.waitForURL(`${server.url}?session=classic`);
    await reaches(page, "Live");
    await sees(page, "blue");

    await page.getByRole("link", { name: "All sessions" }).click();
    await press(page, "Examples");
    await card.click();
    await page.waitForURL(`${server.url}?session=classic-2`);
  });

  test("seats whoever taps a game, and the next one joins them", async (rig) => {
    const server = await rig.serve();
    const pages = [];
    for (const seat of ["red", "blue"]) {
      const page = await rig.open(server.url, PHONE);
      await page.getByRole("button", { name: "Play Air hockey" }).tap();
      await says(page, `you · ${seat}`);
      pages.push(page);
    }
    await reaches(pages[0], "Live");
    const sessions = await server.connect().listSessions();
    assert.deepEqual(
      sessions.map(({ name }) => name),
      ["hockey", sessionOn(pages[1])],
    );
    assert.equal((await infoOf(server, "hockey")).info.is_game, true);
  });

  test("is not fetched by a session's page, or by those who may start nothing", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "still", STILL);
    await reaches(await rig.open(`${server.url}?session=still#token=${await server.token("admin")}`), "Live");
    const page = await rig.open(`${server.url}#token=${await server.token("player")}`);
    await says(page, "1 session");
    assert.equal(await page.getByRole("button", { name: /^(Run|Play|Delete|Examples)/ }).count(), 0);
    assert.deepEqual(rig.requests.filter(isOfGallery), []);
  });

  test("says so if an example's files cannot be fetched, and can be tried again", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    rig.tolerated = /net::ERR_FAILED/;
    await page.route("**/example-*.bin", (route) => route.abort());
    await press(page, "Run Classic");
    await says(page, /No session was started.*classic\.yaml could not be fetched/);
    await page.unrouteAll();
    await press(page, "Run Classic");
    await page.waitForURL(`${server.url}?session=classic`);
  });
});
