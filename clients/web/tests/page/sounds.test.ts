import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { tempFolder } from "../support/folders.js";
import type { Server } from "../support/server.js";
import { eventually } from "../support/wait.js";
import { tone } from "../support/wave.js";
import { inBrowser, PHONE, press, reaches, type Rig, says, takeSeat } from "./browser.js";

/** A sound is known by its length. `lead` is how far ahead of the audio's clock it was scheduled. */
interface Heard {
  seconds: number;
  gain: number;
  lead: number;
}

declare const heard: Heard[];
declare const decoded: number;

// Runs in the page, before its own scripts.
function tapAudio(): void {
  const tap = Object.assign(globalThis, { heard: [] as Heard[], decoded: 0 });
  const { connect, start } = AudioBufferSourceNode.prototype;
  const { decodeAudioData } = BaseAudioContext.prototype;
  Object.assign(AudioBufferSourceNode.prototype, {
    connect(level: GainNode) {
      this.level = level;
      return connect.call(this, level);
    },
    start(when: number) {
      const [seconds, gain] = [this.buffer.duration, this.level.gain.value].map((x) => Number(x.toFixed(2)));
      tap.heard.push({ seconds, gain, lead: when - this.context.currentTime });
      start.call(this, when);
    },
  });
  globalThis.AudioContext = class extends AudioContext {
    constructor() {
      super();
      Object.assign(globalThis, { mixerContext: this });
    }
  };
  BaseAudioContext.prototype.decodeAudioData = function (file) {
    return decodeAudioData.call(this, file).finally(() => tap.decoded++);
  };
}

/** The scene names each sound by its length in seconds, as in 0.1.wav. */
async function start(server: Server, scene: string): Promise<void> {
  const folder = tempFolder();
  for (const [name, seconds] of scene.matchAll(/([\d.]+)\.wav/g))
    writeFileSync(join(folder, name), tone(+seconds));
  writeFileSync(join(folder, "bad.ogg"), "no audio");
  writeFileSync(join(folder, "scene.yaml"), scene);
  await server.carom("create", "band", join(folder, "scene.yaml"));
  await server.carom("pause", "band");
}

async function listen(rig: Rig, server: Server, sounds: number, device = PHONE): Promise<Page> {
  const page = await rig.open(server.url, device);
  await page.addInitScript(tapAudio);
  await page.goto(`${server.url}?session=band`);
  await eventually(async () => (await page.evaluate(() => decoded)) === sounds);
  return page;
}

/** Makes a gesture that does nothing else. */
async function touchTitle(page: Page): Promise<void> {
  await page.getByRole("heading", { name: "band" }).tap();
  // The audio's clock stands until its thread has started.
  await eventually(() => page.evaluate("mixerContext.state === 'running'"));
}

/** Throws balls of 1 kg from these heights, at the things on the right. */
async function throwBalls(server: Server, ...balls: { y: number; speed?: number; group?: string }[]) {
  const commands = balls.map(({ y, speed = 4, group }) => ({
    kind: {
      case: "spawn" as const,
      value: { position: [0, y, 0], velocity: [speed, 0, 0], radius: 0.1, mass: 1, group },
    },
  }));
  await server.connect().apply("band", ...commands);
}

async function hears(page: Page, count: number): Promise<[number, number][]> {
  await eventually(async () => (await page.evaluate(() => heard.length)) >= count);
  return (await page.evaluate(() => heard.splice(0))).map(({ seconds, gain }) => [seconds, gain]);
}

const WALL =
  "{name: wall, box: {half_extents: [0.1, 50, 1]}, position: [0.4, 0, 0], material: {restitution: 1}}";
const CLICKS = `{colliders: [${WALL}], looks: {sounds: [{asset: {file: 0.1.wav}}]}}`;

const ORCHESTRA = `
seats: [{name: drummer}]
pairs: [{groups: [red, red], response: bounce}]
colliders:
  - {name: bell, box: {half_extents: [0.1, 0.3, 1]}, position: [0.4, 1, 0], material: {restitution: 1}}
  - {name: pocket, box: {half_extents: [0.1, 0.3, 1]}, position: [0.4, 2, 0], sensor: true}
  - {box: {half_extents: [0.1, 0.3, 1]}, position: [0.4, 3, 0], group: drums}
  - {box: {half_extents: [0.1, 0.3, 1]}, position: [0.4, 4, 0]}
  - {box: {half_extents: [0.1, 0.3, 1]}, position: [0.4, 5, 0]}
rules: [{when: {event: enter, collider: pocket}, remove: {}}]
looks:
  sounds:
    - {asset: {file: 0.1.wav}, when: {collider: bell}, full_impulse: 32}
    - {asset: {file: 0.2.wav}, when: {event: enter, group: red}, volume: 0.5}
    - {asset: {file: 0.3.wav}, when: {other_group: drums}}
    - {asset: {file: 0.4.wav}, when: {group: red}}
    - {asset: {file: 0.5.wav}, when: {min_impulse: 1}}`;

inBrowser("a scene's sounds", (test) => {
  test("each event plays the first that fits, for a watcher and for a player", async (rig) => {
    const server = await rig.serve();
    await start(server, ORCHESTRA);
    const page = await listen(rig, server, 5);
    await touchTitle(page);
    for (const isSeated of [false, true]) {
      if (isSeated) await takeSeat(page, "Ann", "drummer");
      await throwBalls(server, { y: 1 }, { y: 2, group: "red" }, { y: 3 }, { y: 4, group: "red" }, { y: 5 });
      await server.carom("step", "band", "4");
      assert.deepEqual((await hears(page, 5)).sort(), [
        [0.1, 0.25],
        [0.2, 0.5],
        [0.3, 1],
        [0.4, 1],
        [0.5, 1],
      ]);
    }
  });

  test("they wait for a gesture and for the picture, and muting outlasts the page", async (rig) => {
    const server = await rig.serve();
    await start(server, CLICKS);
    const page = await listen(rig, server, 1);
    const bounceUnheard = async (y: number, impacts: number) => {
      await throwBalls(server, { y });
      await server.carom("step", "band", "4");
      await page.locator(".facts dt:text-is('Impacts') + dd").getByText(String(impacts)).waitFor();
      assert.deepEqual(await page.evaluate(() => heard), []);
    };
    // A click by a script is no gesture.
    await page.getByRole("button", { name: "Panel" }).dispatchEvent("click");
    await bounceUnheard(0, 1);

    await touchTitle(page);
    await throwBalls(server, { y: 1, speed: 5 });
    await server
      .connect()
      .apply("band", { kind: { case: "setClock", value: { timeScale: 0.02, paused: false } } });
    await eventually(() => page.evaluate(() => heard.length));
    assert.ok((await page.evaluate(() => heard.pop()!.lead)) > 0, "the picture is behind the stream");
    await server.carom("pause", "band");

    await page.getByRole("button", { name: "Mute" }).tap();
    await bounceUnheard(2, 3);
    await page.reload();
    await reaches(page, "Paused");
    await press(page, "Turn sound on");
    await eventually(() => page.evaluate(() => decoded));
  });

  test("a hail of impacts takes only a few voices, and bad audio gets one message", async (rig) => {
    const server = await rig.serve();
    const sound = (file: string, group: string) => `{asset: {file: ${file}}, when: {group: ${group}}}`;
    const sounds = [
      sound("bad.ogg", "bad"),
      sound("31.wav", "long"),
      sound("29.wav", "hail"),
      sound("0.1.wav", "last"),
    ];
    const pairs = "[{groups: [bad, long], response: bounce}, {groups: [hail, last], response: bounce}]";
    await start(server, `{colliders: [${WALL}], pairs: ${pairs}, looks: {sounds: [${sounds}]}}`);
    const page = await listen(rig, server, 4);
    await says(page, "The scene’s sound 1 is not audio that this browser can play, and is left out.");
    assert.equal(await page.getByText("left out").count(), 1);
    await touchTitle(page);

    // One meets the wall every 20 ms, which is too far apart for any two to merge.
    const hail = Array.from({ length: 20 }, (_, y) => ({ y, speed: 10 / (y + 1), group: "hail" }));
    const others = [
      { y: -1, group: "bad" },
      { y: -2, group: "long" },
      { y: -3, speed: 0.4, group: "last" },
    ];
    await throwBalls(server, ...hail, ...others);
    await server.carom("step", "band", "32");
    assert.deepEqual(await hears(page, 9), [...Array(8).fill([29, 1]), [0.1, 1]]);
  });
});
