import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import type { Server } from "../support/server.js";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, press, reaches, says, takeSeat } from "./browser.js";
import { patchOf, sees, spot } from "./pixels.js";
import { create, createHockey, infoOf, playersOf, positionOf } from "./scenes.js";
import { openViewer, SCREEN } from "./screen.js";

async function point(page: Page, across: number, down: number): Promise<void> {
  const { x, y } = await spot(page, across, down);
  await page.mouse.move(x, y);
}

function paddleComes(server: Server, seat: string, passes: (x: number, z: number) => boolean) {
  return eventually(async () => {
    const position = await positionOf(server, "hockey", `${seat} paddle`);
    return position && passes(position[0], position[2]);
  });
}

function scoresOn(page: Page): Promise<string[]> {
  return page.getByRole("region", { name: "Score" }).locator(".score").allTextContents();
}

inBrowser("playing", (test) => {
  test("a goal is scored between two pages, and both see the round won", async (rig) => {
    const server = await rig.serve();
    await createHockey(server);
    const ann = await rig.open(`${server.url}?session=hockey`);
    await takeSeat(ann, "Ann", "red");
    await says(ann, "1 of 2 here");
    const bo = await rig.open(`${server.url}?session=hockey`, PHONE);
    await takeSeat(bo, "Bo", "blue");
    await says(ann, /Bo.* took the seat blue/);
    await Promise.all([reaches(ann, "Live"), reaches(bo, "Live")]);

    // Bo leaves the goal open. Ann backs up to the middle of hers, and drives straight through the puck.
    const corner = await spot(bo, 0.98, 0.8);
    await bo.touchscreen.tap(corner.x, corner.y);
    await paddleComes(server, "blue", (x) => x < -0.4);
    await point(ann, 0.5, 0.98);
    await paddleComes(server, "red", (x, z) => Math.abs(x) < 0.01 && z > 0.85);
    await point(ann, 0.5, 0.2);
    for (const page of [ann, bo]) await eventually(async () => String(await scoresOn(page)) === "1,0");
    assert.equal(Number((await infoOf(server, "hockey")).standing.counters[0].value), 1);

    await server.carom("change-counter", "hockey", "red", "--set", "7");
    await Promise.all([says(ann, "You win"), says(bo, "Ann wins"), says(bo, /Next round in \d/)]);
  });

  test("a page and the C++ viewer each see the other's paddle move", async (rig) => {
    const server = await rig.serve();
    await createHockey(server);
    const viewer = await openViewer(rig, "hockey", "--server", server.grpc, "--seat", "blue", "--name", "Bo");
    const page = await rig.open(`${server.url}?session=hockey`);
    await takeSeat(page, "Ann", "red");
    await reaches(page, "Live");
    assert.deepEqual((await playersOf(server, "hockey")).sort(), ["blue: Bo", "red: Ann"]);

    // They face each other, so what goes to the one's right goes to the other's left.
    const belowTheScore = 100;
    const redInViewer = () => (patchOf(viewer.look(belowTheScore), "red")?.x ?? NaN) - SCREEN.width / 2;
    for (const side of [1, -1]) {
      await viewer.moveMouse(SCREEN.width * (0.5 + 0.4 * side), 0.55 * SCREEN.height);
      await point(page, 0.5 + 0.4 * side, 0.55);
      await sees(page, "blue", ({ x }) => side * x < -15);
      await eventually(() => side * redInViewer() < -15);
    }
  });

  test("a seat is kept across a reload, given up by its button, and lost to a kick", async (rig) => {
    const server = await rig.serve();
    await createHockey(server);
    await server.carom("set-metadata", "hockey", "title", "Friday's final");
    const page = await rig.open(`${server.url}?session=hockey`);
    await says(page, "Friday's final");
    await takeSeat(page, "Ann", "blue");
    await page.reload();
    await says(page, "you · blue");
    assert.deepEqual(await playersOf(server, "hockey"), ["blue: Ann"]);
    assert.equal(Number((await infoOf(server, "hockey")).members[0].id), 1);

    await press(page, "Leave seat");
    await eventually(async () => !(await infoOf(server, "hockey")).info.seats_taken);
    await press(page, "Take a seat");
    await press(page, "Take any seat");
    await says(page, "you · red");
    assert.deepEqual(await playersOf(server, "hockey"), ["red: Ann"]);

    await server.carom("kick", "hockey", "red");
    await reaches(page, "Seat lost");
    await press(page, "Just watch");
    await reaches(page, "Waiting");
  });

  test("two pages meet in a match of a game", async (rig) => {
    const server = await rig.serve();
    await createHockey(server, "--paused");
    const pages = [];
    for (const seat of ["red", "blue"]) {
      const page = await rig.open(`${server.url}?session=hockey`);
      await press(page, "Find a match");
      await says(page, `you · ${seat}`);
      pages.push(page);
    }
    assert.match(pages[0].url(), /\?session=hockey~\w+$/);
    assert.equal(pages[1].url(), pages[0].url());
    await reaches(pages[0], "Live");
  });

  test("names, labels and metadata stay text, and a name that is too long is refused", async (rig) => {
    const hostile = (what: string) => `<img src=x onerror=alert(1)><b>${what}</b>&amp;`;
    const scene = {
      labels: { [hostile("key")]: hostile("label") },
      metadata: { title: hostile("title") },
      colliders: [{ name: hostile("bat"), sphere: {} }],
      seats: [{ name: hostile("seat"), colliders: [{ name: hostile("bat"), max_speed: 1 }] }],
      counters: [{ name: hostile("counter") }],
    };
    const server = await rig.serve();
    await create(server, "game", JSON.stringify(scene));
    const page = await rig.open(server.url);
    const showsAsText = async (...whats: string[]) => {
      for (const what of whats) await says(page, hostile(what));
      assert.equal(await page.locator("b, img[src=x]").count(), 0);
    };
    await showsAsText("key", "label");

    await page.goto(`${server.url}?session=${encodeURIComponent(hostile("session"))}`);
    await showsAsText("session");
    await page.goto(`${server.url}?session=game`);
    await press(page, "Take a seat");
    await page.getByRole("textbox", { name: "Your name" }).fill("ж".repeat(33));
    await press(page, "Take any seat");
    await page.getByRole("dialog").getByText("That name is too long by 1 character.").waitFor();
    await page.keyboard.press("Escape");

    await takeSeat(page, hostile("player"), hostile("seat"));
    await showsAsText("bat");
    await server.carom("end-round", "game", "--winner", hostile("winner"));
    await press(page, "Panel");
    await page.getByText("Labels and metadata").click();
    await showsAsText("title", "player", "counter", "winner", "label");
  });
});
