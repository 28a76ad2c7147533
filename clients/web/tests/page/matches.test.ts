import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, press, reaches, says } from "./browser.js";
import { botIn, botInMatch, enterMatch, sessionOn, tabBeside } from "./players.js";
import { create, infoOf, playersOf } from "./scenes.js";

function gameOf(seats: string[], lobby: object): string {
  return JSON.stringify({
    metadata: { title: "Duel" },
    lobby,
    colliders: seats.map((name, i) => ({ name, sphere: { radius: 0.2 }, position: [i, 0, 0] })),
    seats: seats.map((name) => ({ name, colliders: [{ name, max_speed: 1 }] })),
    counters: seats.map((name) => ({ name })),
  });
}

const DUEL = gameOf(["red", "blue"], { min_players: 2, grace: 600 });

async function buttonsOn(page: Page): Promise<string[]> {
  const labels = await page
    .getByRole("button")
    .evaluateAll((all) => all.map((each) => each.ariaLabel ?? each.textContent));
  return labels.sort();
}

inBrowser("matches", (test) => {
  test("a game's link leads an admin only to playing, and a viewer to the running matches", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "duel", DUEL, "--paused");
    const link = `${server.url}?session=duel#token=`;
    const admin = await rig.open(link + (await server.token("admin")));
    await says(admin, "Nobody is playing just now");
    assert.deepEqual(await buttonsOn(admin), ["Find a match", "Private match", "Share"]);
    await admin.mouse.click(60, 300);
    for (const key of ["s", "Space", "r"]) await admin.keyboard.press(key);
    const match = await enterMatch(admin, "Ann");
    const { info } = await infoOf(server, "duel");
    assert.deepEqual([info.is_game, info.paused, Number(info.tick ?? 0)], [true, true, 0]);

    const viewer = await rig.open(link + (await server.token("viewer", "duel")), PHONE);
    await says(viewer, "Your token is only to watch");
    await viewer.getByRole("link", { name: /Watch .* 1 player · waiting/ }).tap();
    await says(viewer, "Ann");
    assert.equal(sessionOn(viewer), match);
    await server.carom("delete", match);
    await reaches(viewer, "Match over");
    await viewer.getByRole("link", { name: "Watch another match" }).tap();
    await says(viewer, "Nobody is playing just now");
  });

  test("friends meet by the link to a private match, to which no stranger is sent", async (rig) => {
    const server = await rig.serve();
    await create(server, "duel", DUEL, "--paused");
    const ann = await rig.open(`${server.url}?session=duel`);
    const match = await enterMatch(ann, "Ann", "Private match");
    const link = await ann.getByRole("textbox", { name: "Link" }).inputValue();
    assert.notEqual((await botInMatch(server, "duel", "Stranger")).ticket.session, match);

    // The friend is in another tab of the same browser, and does not get Ann's seat.
    const bo = await tabBeside(ann, link);
    await says(bo, "Waiting for players");
    assert.ok(!(await buttonsOn(bo)).includes("Find another match"));
    await press(bo, "Play here");
    await bo.getByRole("textbox", { name: "Your name" }).fill("Bo");
    await press(bo, "Take any seat");
    await reaches(bo, "Live");
    assert.deepEqual(await playersOf(server, match), ["red: Ann", "blue: Bo"]);
  });

  test("Find a match does not lead back to one's own private match", async (rig) => {
    const server = await rig.serve();
    await create(server, "duel", DUEL, "--paused");
    const stranger = await botInMatch(server, "duel", "Stranger");
    const ann = await rig.open(`${server.url}?session=duel`);
    await enterMatch(ann, "Ann", "Private match");
    await ann.goBack();
    await says(ann, "Back to your match");
    assert.equal(await enterMatch(ann, "Ann"), stranger.ticket.session);
  });

  test("a match whose script fails leads to another, unless the game has gone", async (rig) => {
    const server = await rig.serve();
    const script = { source: 'function on_event(event) assert(event.type ~= "message") end' };
    const seats = ["a", "b"].map((name) => ({ name, messages: {} }));
    await create(server, "frail", JSON.stringify({ seats, script }), "--paused");
    const ann = await rig.open(`${server.url}?session=frail`);
    const first = await enterMatch(ann, "Ann");
    // An empty match would start over, and might be the one that she finds.
    await botIn(server, first, "Bo");
    await server.carom("act", first, "a", "--message", "boo");
    await reaches(ann, "Stopped");
    await press(ann, "Find another match");
    await eventually(() => sessionOn(ann) !== first);
    await reaches(ann, "Live");

    await server.carom("delete", "frail");
    await server.carom("pause", sessionOn(ann));
    await press(ann, "Find another match");
    await says(ann, "“frail” is no longer on this server.");
  });

  test("a lone player is moved to another who waits", async (rig) => {
    const server = await rig.serve();
    await create(server, "duel", DUEL, "--paused");
    const page = await rig.open(`${server.url}?session=duel`);
    const first = await enterMatch(page, "Bo");
    const ann = await botInMatch(server, "duel", "Ann");
    await reaches(page, "Live");
    ann.close();
    await says(page, /Ann.* is away, and may come back/);

    // Cy cannot be moved, so Bo is the one who goes.
    const second = (await botInMatch(server, "duel", "Cy")).ticket.session;
    assert.notEqual(second, first);
    await server.connect().leave(ann.ticket);
    await eventually(() => sessionOn(page) === second);
    await reaches(page, "Live");
    assert.deepEqual(await playersOf(server, second), ["red: Cy", "blue: Bo"]);
  });

  test("players start early, play again, and find another match when one has ended or gone", async (rig) => {
    const server = await rig.serve();
    const lobby = { min_players: 3, min_to_continue: 2, early_start: true };
    await create(server, "duel", gameOf(["red", "blue", "green"], lobby), "--paused");
    const page = await rig.open(`${server.url}?session=duel`);
    const first = await enterMatch(page, "Ann");
    const bo = await botInMatch(server, "duel", "Bo");
    await says(page, "2 of 3 here");
    await press(page, "Start now");
    await says(page, "You are ready");
    await server.connect().ready(bo.ticket);
    await reaches(page, "Live");
    assert.deepEqual(await page.locator(".card strong").allTextContents(), ["Ann", "Bo"]);

    await server.carom("end-round", first, "--winner", "blue");
    await says(page, "Bo wins");
    await server.connect().ready(bo.ticket);
    await says(page, /Bo.* is ready/);
    await press(page, "Play again");
    await page.getByText("Bo wins").waitFor({ state: "hidden" });

    await server.carom("end-round", first, "--winner", "blue");
    await server.connect().leave(bo.ticket);
    await press(page, "Find another match");
    await page.waitForEvent("load");
    await says(page, "1 of 3 here");
    const second = sessionOn(page);
    assert.deepEqual(await playersOf(server, second), ["red: Ann"]);

    await server.carom("delete", second);
    await reaches(page, "Match over");
    await press(page, "Find another match");
    await says(page, "you · red");
    assert.notEqual(sessionOn(page), second);
  });

  test("a held seat comes back after Back, and in a new tab from either page", async (rig) => {
    const server = await rig.serve();
    await create(server, "duel", DUEL, "--paused");
    const game = `${server.url}?session=duel`;
    let page = await rig.open(game);
    const match = await enterMatch(page, "Ann");
    await botInMatch(server, "duel", "Bo");
    const isBack = async () => {
      await says(page, "you · red");
      await reaches(page, "Live");
      assert.equal(sessionOn(page), match);
      assert.equal(Number((await infoOf(server, match)).members[0].id), 1);
    };
    const reopen = async (url: string) => {
      const context = page.context();
      await page.close();
      await eventually(async () => (await playersOf(server, match)).length === 1);
      page = await context.newPage();
      await page.goto(url);
    };

    await page.goBack();
    await press(page, "Find a match");
    await isBack();
    await reopen(`${server.url}?session=${match}`);
    await isBack();
    await reopen(game);
    await press(page, "Back to your match");
    await isBack();

    // While a tab plays the seat, another takes it only when asked to.
    const first = page;
    page = await tabBeside(first, first.url());
    await press(page, "Take a seat");
    await says(page, "Every seat is taken");
    await press(page, "Take it back: red");
    await isBack();
    await says(first, "Your place has been taken over from somewhere else. You are watching now.");
  });

  test("two people find a match from two tabs of one browser", async (rig) => {
    const server = await rig.serve();
    await create(server, "duel", DUEL, "--paused");
    const ann = await rig.open(`${server.url}?session=duel`);
    const match = await enterMatch(ann, "");
    await enterMatch(await tabBeside(ann, `${server.url}?session=duel`), "");
    await ann.reload();
    await says(ann, "you · red");
    await eventually(async () => (await playersOf(server, match)).length === 2);
  });

  test("a game that allows no spectators can still be played, by a private link too", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "duel", gameOf(["red", "blue"], { min_players: 2, max_spectators: 0 }), "--paused");
    const token = `#token=${await server.token("player", "duel")}`;
    const ann = await rig.open(`${server.url}?session=duel${token}`);
    await enterMatch(ann, "Ann", "Private match");
    const bo = await rig.open(ann.url() + token);
    await reaches(bo, "No room to watch");
    await press(bo, "Take a seat");
    await press(bo, "Sit here: blue");
    await reaches(bo, "Live");
  });

  test("four score cards leave the scene most of a small window", async (rig) => {
    const server = await rig.serve();
    const seats = ["north", "east", "south", "west"];
    await create(server, "four", gameOf(seats, { min_players: 4 }));
    for (const name of seats) await botIn(server, "four", `The player in the ${name}`);
    const page = await rig.open(`${server.url}?session=four`);
    await reaches(page, "Live");
    assert.equal(await page.locator(".card").count(), 4);
    const { height } = (await page.locator(".safe-area").boundingBox())!;
    assert.ok(height > 0.7 * page.viewportSize()!.height, `the scene has ${height} pixels`);
  });
});
