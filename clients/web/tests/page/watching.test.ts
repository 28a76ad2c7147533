import assert from "node:assert/strict";
import { Sessions } from "../../src/lib/index.js";
import { eventually } from "../support/wait.js";
import { inBrowser, PHONE, press, reaches, says, type } from "./browser.js";
import { type Point, sees, spot } from "./pixels.js";
import { create, createHockey, infoOf, JAMMING, RALLY, stateOf, STILL } from "./scenes.js";

inBrowser("watching a session", (test) => {
  test("the list follows the server, and leads to a ball that moves", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(server.url);
    await says(page, "No sessions yet");
    await create(server, "rally", RALLY);
    await createHockey(server);
    await page.getByRole("link", { name: /hockey Waiting .* 2 seats free game: hockey/ }).waitFor();
    await server.carom("delete", "hockey");
    await page.getByRole("link", { name: /hockey/ }).waitFor({ state: "detached" });

    await page.getByRole("link", { name: /rally Live 1 ball/ }).click();
    await reaches(page, "Live");
    assert.equal(page.url(), `${server.url}?session=rally`);
    await sees(page, "blue", ({ x }) => x < -40);
    await sees(page, "blue", ({ x }) => x > 40);
    // The rig has checked that each of these went to the page's own server.
    assert.ok(rig.requests.includes(server.socketUrl));
  });

  test("a scheduled batch that fails gets a notice, as plain text", async (rig) => {
    const server = await rig.serve();
    await create(server, "rally", RALLY, "--paused");
    const page = await rig.open(`${server.url}?session=rally`);
    await reaches(page, "Paused");
    await server.connect().call(Sessions.method.apply, {
      session: "rally",
      atTick: 2n,
      commands: [{ kind: { case: "removeCollider", value: { key: { case: "name", value: "<b>x</b>" } } } }],
    });
    await server.carom("step", "rally", "3");
    await says(page, "The batch for tick 2 was not applied");
    await says(page, 'there is no collider named "<b>x</b>"');
  });

  test("work that is cut short gets a notice for as long as it goes on", async (rig) => {
    const server = await rig.serve();
    await create(server, "slot", JAMMING);
    const page = await rig.open(`${server.url}?session=slot`);
    await reaches(page, "Work cut short");
    await says(page, "In the last second, balls were jammed between surfaces");
    await server.carom("remove-emitter", "slot", "1");
    await reaches(page, "Live");
  });

  test("a long list can be filtered by name or label", async (rig) => {
    const server = await rig.serve();
    const connection = server.connect();
    for (let i = 0; i < 125; i++) {
      const scene = { labels: { room: i === 99 ? "Friday" : "any" } };
      await connection.call(Sessions.method.createSession, { session: `s${i}`, scene, paused: true });
    }
    const page = await rig.open(server.url);
    await says(page, "120 of 125 sessions");
    await type(page, "Filter", "friday");
    assert.deepEqual(await page.getByRole("heading", { level: 3 }).allTextContents(), ["s99"]);
    await type(page, "Filter", "9");
    const nines = Array.from({ length: 125 }, (_, i) => `s${i}`).filter((name) => name.includes("9"));
    assert.deepEqual(await page.getByRole("heading", { level: 3 }).allTextContents(), nines.sort());
  });

  test("a click spawns under the pointer, as many as the panel says", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL, "--paused");
    const page = await rig.open(`${server.url}?session=still`);
    await reaches(page, "Paused");
    const clickTheMiddle = async (total: number) => {
      const { x, y } = await spot(page, 0.5, 0.5);
      await page.mouse.click(x, y);
      await eventually(async () => (await stateOf(server, "still")).particles.length === total);
      return (await stateOf(server, "still")).particles.at(-1);
    };
    const ball = await clickTheMiddle(2);
    assert.equal(ball.radius, 0.5);
    assert.ok(Math.hypot(...ball.position) < 0.1, `it is at ${ball.position}, not at the camera's target`);

    await press(page, "Panel");
    await type(page, "Count", "3");
    await type(page, "Radius", "0,25");
    assert.equal((await clickTheMiddle(5)).radius, 0.25);
  });

  test("parameters go to the server and come from it, and a refusal gives its reason", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL, "--paused");
    const page = await rig.open(`${server.url}?session=still`);
    const setting = async () => (await infoOf(server, "still")).setting;
    const holds = (name: string, text: string) =>
      eventually(async () => (await page.getByRole("textbox", { name, exact: true }).inputValue()) === text);
    await press(page, "Panel");
    await type(page, "Gravity y", "−9,81");
    await type(page, "Gravity x", "1e3");
    await page.getByRole("slider", { name: "Gravity z" }).press("End");
    await eventually(async () => String((await setting()).gravity) === "1000,-9.81,30");

    await server.carom("set", "still", "--wind", "0,0,4.5");
    await holds("Wind z", "4.5");
    await says(page, "Wind acts only through drag");

    await type(page, "Speed cap", "1,500");
    await says(page, "“1,500” could be 1.5 or 1500");
    await type(page, "Drag", "-1");
    await says(page, /That did not workDrag: -1 is outside the range/);
    await holds("Drag", "0");
    assert.ok(!(await setting()).max_speed);
  });

  test("the clock obeys buttons and keys, but not keys typed into a field", async (rig) => {
    const server = await rig.serve();
    await create(server, "rally", RALLY);
    const page = await rig.open(`${server.url}?session=rally`);
    const comesTo = (tick: number) =>
      eventually(async () => Number((await stateOf(server, "rally")).tick) === tick);
    await reaches(page, "Live");
    await page.keyboard.press("Space");
    await reaches(page, "Paused");
    await page.getByRole("button", { name: "Reset" }).click();
    await comesTo(0);
    await page.keyboard.press("s");
    await comesTo(1);
    await page.keyboard.press("h");
    await page.getByRole("textbox", { name: "Drag" }).pressSequentially("r s");
    await page.getByRole("button", { name: "Step" }).click();
    await comesTo(2);
    await page.keyboard.press("Space");
    await reaches(page, "Live");
  });

  test("on a phone a finger orbits, a tap spawns, and nothing is wider than the screen", async (rig) => {
    const server = await rig.serve();
    await create(server, "still", STILL, "--paused");
    const page = await rig.open(`${server.url}?session=still`, PHONE);
    const before = await sees(page, "blue", ({ x }) => x < -40);
    const browser = await page.context().newCDPSession(page);
    const from = await spot(page, 0.1, 0.8);
    const path = await Promise.all([0.3, 0.5, 0.7, 0.9].map((across) => spot(page, across, 0.8)));
    // The times make it a flick on any machine, after which the next tap must still count.
    let timestamp = Date.now() / 1000;
    const touch = (type: "touchStart" | "touchMove" | "touchEnd", ...touchPoints: Point[]) =>
      browser.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp: (timestamp += 0.01) });
    await touch("touchStart", from);
    for (const point of path) await touch("touchMove", point);
    await touch("touchEnd");
    await sees(page, "blue", ({ x }) => x > before.x + 40);
    await page.getByRole("button", { name: "Opening view" }).tap();
    await sees(page, "blue", ({ x }) => Math.abs(x - before.x) < 2);
    assert.equal((await stateOf(server, "still")).particles.length, 1);

    await page.touchscreen.tap(from.x, from.y);
    await eventually(async () => (await stateOf(server, "still")).particles.length === 2);
    await page.getByRole("button", { name: "Panel" }).tap();
    assert.ok(await page.getByRole("complementary").evaluate((panel) => panel.scrollWidth <= 390));
  });
});
