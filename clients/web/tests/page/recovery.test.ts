import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { eventually } from "../support/wait.js";
import { FAILED_CONNECTION, inBrowser, press, reaches, says, takeSeat } from "./browser.js";
import { sees, spot } from "./pixels.js";
import { create, infoOf, playersOf, positionOf, RALLY } from "./scenes.js";

const RALLY_WITH_A_SEAT = `${RALLY}
  - {name: bat, sphere: {radius: 0.2}, position: [0, -2, 0], color: "#808080"}
plane_lock: [0, 0, 1]
seats:
  - name: keeper
    colliders: [{name: bat, max_speed: 20, region: {min: [-2, -2, 0], max: [2, -2, 0]}}]`;

const FAR_AWAY = `
camera: {position: [0, 0, 110], target: [0, 0, 100]}
particles: [{position: [2, 0, 100], radius: 0.5, color: "#0000ff"}]`;

inBrowser("when things go wrong", (test) => {
  test("the session, the seat and the list come back after the server is killed", async (rig) => {
    const server = await rig.serve({ stored: true });
    await create(server, "rally", RALLY_WITH_A_SEAT);
    const list = await rig.open(server.url);
    const page = await rig.open(`${server.url}?session=rally`);
    await takeSeat(page, "Ann", "keeper");
    await says(list, "1 of 1 seat taken");

    rig.tolerated = FAILED_CONNECTION;
    await server.kill();
    await Promise.all([reaches(page, "Reconnecting"), says(list, "Reconnecting")]);
    await server.restart();
    await reaches(page, "Live");
    await list.getByText("Reconnecting").waitFor({ state: "hidden" });
    assert.deepEqual(await playersOf(server, "rally"), ["keeper: Ann"]);
    await sees(page, "blue", ({ x }) => x < -30);
    await sees(page, "blue", ({ x }) => x > 30);
    const { x, y } = await spot(page, 0.95, 0.8);
    await page.mouse.move(x, y);
    await eventually(async () => ((await positionOf(server, "rally", "bat"))?.[0] ?? 0) > 1.9);
  });

  test("a session that is missing or has ended says so, and opens once it exists", async (rig) => {
    const server = await rig.serve();
    const page = await rig.open(`${server.url}?session=s`);
    await reaches(page, "No such session");
    await create(server, "s", RALLY_WITH_A_SEAT);
    await takeSeat(page, "Ann", "keeper");
    await server.carom("delete", "s");
    await reaches(page, "Session ended");
    assert.equal(await page.getByRole("button").count(), 0);

    // Only a camera that has started over can see this ball.
    await create(server, "s", FAR_AWAY);
    await reaches(page, "Live");
    await sees(page, "blue", ({ x }) => x > 40);
    await server.carom("delete", "s");
    await page.getByRole("link", { name: "See all sessions" }).click();
    await says(page, "No sessions yet");
  });

  test("a store that cannot be written shows as stalled until it can", async (rig) => {
    const server = await rig.serve({ stored: true });
    const limitFiles = (bytes: string) =>
      execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
    await create(server, "rally", RALLY);
    const page = await rig.open(`${server.url}?session=rally`);
    await reaches(page, "Live");
    limitFiles("1");
    await reaches(page, "Stalled");
    await says(page, "The server cannot write to its store");
    assert.ok(await page.getByRole("button", { name: "Reset" }).isDisabled());
    limitFiles("unlimited");
    await reaches(page, "Live");
  });

  test("a browser that blocks site data can watch, and one without WebGL says so", async (rig) => {
    const server = await rig.serve({ secret: true });
    await create(server, "rally", RALLY);
    const page = await rig.open(server.url);
    await page.addInitScript(() => {
      const refuse = () => {
        throw new DOMException("Access is denied", "SecurityError");
      };
      Object.defineProperty(window, "sessionStorage", { get: refuse });
    });
    await page.goto(`${server.url}?session=rally#token=${await server.token("viewer")}`);
    await reaches(page, "Live");

    rig.tolerated = /WebGL context/;
    await page.addInitScript(() => void (HTMLCanvasElement.prototype.getContext = () => null));
    await page.reload();
    await says(page, "WebGL 2 is missing or turned off");
  });

  test("a frozen tab skips what it missed", async (rig) => {
    const server = await rig.serve();
    const tick = async () => Number((await infoOf(server, "rally")).info.tick);
    await create(server, "rally", RALLY);
    const page = await rig.open(server.url);
    let messages = 0;
    page.on("websocket", (socket) => socket.on("framereceived", () => messages++));
    await page.goto(`${server.url}?session=rally`);
    await press(page, "Panel");
    await reaches(page, "Live");

    // The debugger stops all of a page's scripts, as a browser does to a tab that it freezes.
    const browser = await page.context().newCDPSession(page);
    await browser.send("Debugger.enable");
    await Promise.all([
      new Promise((paused) => browser.once("Debugger.paused", paused)),
      browser.send("Debugger.pause"),
    ]);
    const [frozenAt, messagesBefore] = [await tick(), messages];
    await eventually(async () => (await tick()) > frozenAt + 240);
    await server.carom("pause", "rally");
    await server.carom("set-state", "rally", "1", "--position", "0,2,0");
    await browser.send("Debugger.disable");

    await says(page, `${(await tick()).toLocaleString("en")} (`);
    assert.ok(messages - messagesBefore < 60, `${messages - messagesBefore} messages for 240 ticks`);
    await sees(page, "blue", ({ y }) => y < -40);
  });
});
