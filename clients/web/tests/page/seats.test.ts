import assert from "node:assert/strict";
import { eventually } from "../support/wait.js";
import { FAILED_CONNECTION, inBrowser, PHONE, press, reaches, says, takeSeat, type } from "./browser.js";
import { spot } from "./pixels.js";
import { botIn, fingersOn } from "./players.js";
import { create, createHockey, infoOf, playersOf, positionOf, stateOf, STILL } from "./scenes.js";

// The camera is nearly level, so the upper half of the screen is sky.
const RANGE = `
plane_lock: [0, 1, 0]
camera: {position: [0, 1, 6], target: [0, 0, 0]}
colliders: [{name: bat, sphere: {radius: 0.2}, position: [3, 0, 0]}]
seats:
  - {name: thrower, spawns: [{particle: {radius: 0.1}, max_speed: 2, rate: 100}]}
  - {name: keeper, colliders: [{name: bat, max_speed: 1}]}
lobby: {min_players: 2, grace: 600}`;

inBrowser("in a seat", (test) => {
  test("nothing is thrown while waiting, and a pull that starts in the sky is aimed", async (rig) => {
    const server = await rig.serve();
    await create(server, "range", RANGE);
    const page = await rig.open(`${server.url}?session=range`);
    await takeSeat(page, "Ann", "thrower");
    await reaches(page, "Waiting");
    const sky = await spot(page, 0.5, 0.05);
    for (let i = 0; i < 3; i++) await page.mouse.click(sky.x, sky.y);
    await botIn(server, "range", "Bo");
    await reaches(page, "Live");

    await page.mouse.down();
    await page.mouse.move(sky.x + 200, sky.y);
    await page.mouse.up();
    const thrown = await eventually(async () => (await stateOf(server, "range")).particles?.[0]);
    assert.deepEqual(
      thrown.velocity.map((x: number) => Math.round(100 * x) / 100 || 0),
      [-2, 0, 0],
    );

    await server.carom("end-round", "range");
    await says(page, "The round is over");
    await page.mouse.click(sky.x, sky.y);
    assert.equal(await page.locator(".toast", { hasText: "over" }).textContent(), "The round is over.");
    assert.equal((await stateOf(server, "range")).particles.length, 1);
  });

  test("turning the phone leaves the paddle where it is", async (rig) => {
    const server = await rig.serve();
    await createHockey(server);
    const page = await rig.open(`${server.url}?session=hockey`, PHONE);
    await takeSeat(page, "Ann", "red");
    await botIn(server, "hockey", "Bo");
    await reaches(page, "Live");
    const fingers = await fingersOn(page);
    await fingers.press(0, await spot(page, 0.98, 0.98));
    await fingers.lift(0);
    const isInCorner = async () => ((await positionOf(server, "hockey", "red paddle"))?.[0] ?? 0) > 0.529;
    await eventually(isInCorner);
    const before = await positionOf(server, "hockey", "red paddle");

    await page.setViewportSize({ width: 640, height: 390 });
    await page.screenshot();
    const tick = async () => Number((await infoOf(server, "hockey")).info.tick);
    const turnedAt = await tick();
    await eventually(async () => (await tick()) > turnedAt + 60);
    assert.deepEqual(await positionOf(server, "hockey", "red paddle"), before);
  });

  test("a seat that is left during an outage is freed when the server is back", async (rig) => {
    const server = await rig.serve({ stored: true });
    await create(server, "range", RANGE);
    const page = await rig.open(`${server.url}?session=range`);
    await takeSeat(page, "Ann", "thrower");
    rig.tolerated = FAILED_CONNECTION;
    await server.kill();
    await reaches(page, "Reconnecting");
    await press(page, "Leave seat");
    await says(page, "You have left. The server frees your seat as soon as it is back.");
    // The note outlasts the time for which a call is retried.
    await page.getByText("You have left").waitFor({ state: "hidden" });
    assert.equal(await page.getByText("That did not work").count(), 0);
    await server.restart();
    await eventually(async () => !(await infoOf(server, "range")).info.seats_taken);
  });

  test("a page that leaves its seat on a hung server does not stay live", async (rig) => {
    const server = await rig.serve();
    await create(server, "range", RANGE);
    const page = await rig.open(`${server.url}?session=range`);
    await takeSeat(page, "Ann", "thrower");
    rig.tolerated = FAILED_CONNECTION;
    process.kill(server.pid, "SIGSTOP");
    await press(page, "Leave seat");
    await says(page, /^(Rec|C)onnecting$/);
    assert.equal(await page.getByText("you · ").count(), 0);
    process.kill(server.pid, "SIGCONT");
    await eventually(async () => !(await infoOf(server, "range")).info.seats_taken);
  });

  test("a token's expiry is announced, and a fresh one is taken without a break", async (rig) => {
    const [server, other] = [await rig.serve({ secret: true }), await rig.serve({ secret: true })];
    await create(server, "range", RANGE.replace("min_players: 2", "min_players: 1"));
    const tokenFor = (ttl: string, issuer = server) =>
      issuer.token("player", "range", "--subject", "ann", "--ttl", ttl);
    const link = `${server.url}?session=range#token=`;
    const page = await rig.open(link + (await tokenFor("290s")));
    await takeSeat(page, "Ann", "thrower");
    await says(page, /Your token expires at .* Without one, your seat is then held for 10 minutes/);
    await page.evaluate(() => (document.body.id = "never-reloaded"));

    await press(page, "Renew");
    await type(page, "Token", await tokenFor("1h", other));
    await says(page, "The token is not signed with");
    await type(page, "Token", await tokenFor("1h"));
    await page.getByText("Your token expires").waitFor({ state: "hidden" });
    assert.deepEqual(await playersOf(server, "range"), ["thrower: Ann"]);

    // The stream ends with the token of this link, which proves that it has taken that one.
    await page.goto(link + (await tokenFor("8s")));
    await reaches(page, "Token expired");
    await says(page, /Ask whoever gave it to you for a fresh one.* Your seat is held until \d/);
    assert.equal(await page.locator("#never-reloaded").count(), 1);
    await type(page, "Token", await tokenFor("1h"));
    await reaches(page, "Live");
    assert.deepEqual(await playersOf(server, "range"), ["thrower: Ann"]);
  });

  test("a seat whose grace has run out is explained in plain words", async (rig) => {
    const server = await rig.serve();
    await create(server, "range", RANGE);
    const page = await rig.open(`${server.url}?session=range`);
    await takeSeat(page, "Ann", "thrower");
    await page.goto(server.url);
    await server.carom("kick", "range", "thrower");
    await page.goBack();
    await says(page, "Your seat was given up while you were away. You are watching now.");
  });

  test("Space pauses after a click on a checkbox, and ticks one that was reached with Tab", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL);
    const page = await rig.open(`${server.url}?session=still`);
    await reaches(page, "Live");
    await press(page, "Panel");
    const checkbox = page.getByRole("checkbox").first();
    await checkbox.click();
    const clicked = await checkbox.isChecked();
    await page.keyboard.press("Space");
    await reaches(page, "Paused");
    assert.equal(await checkbox.isChecked(), clicked);

    await page.keyboard.press("Tab");
    await checkbox.press("Space");
    assert.equal(await checkbox.isChecked(), !clicked);
    assert.ok((await infoOf(server, "still")).info.paused);
  });
});
