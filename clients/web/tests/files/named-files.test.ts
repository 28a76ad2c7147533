// The script and the art that a scene names.
import assert from "node:assert/strict";
import { test } from "node:test";

import { readDrop } from "../../src/files/index.js";
import { assetHash, Binding_Side, Trigger_Kind } from "../../src/lib/index.js";
import { agreedScene, assertRefusedAlike, dropped, refusalInPage } from "./readers.js";

const WITH_SCRIPT = "seed: 1\nscript: {file: rules.lua}";
const WITH_ART = `looks:
  balls: [{number: 8, texture: {file: art/ball.png}}, {texture: {hash: given}}]
  models: [{asset: {file: art/table.glb}, scale: [1, 2, 3]}]
  sounds:
    - {asset: {file: art/click.wav}, when: {event: Enter}}
    - {asset: {file: art/click.wav}, volume: 0.5}`;
const ART = { "art/ball.png": "ball", "art/table.glb": "table", "art/click.wav": "click" };

test("a script is the same however it was saved", async () => {
  const source = 'print("é")\nstate.x = 1\n';
  const utf16 = () => Buffer.from(`\uFEFF${source.replaceAll("\n", "\r\n")}`, "utf16le");
  for (const saved of [source, `\uFEFF${source}`, source.replaceAll("\n", "\r"), utf16(), utf16().swap16()]) {
    const { script } = await agreedScene({ "a.yaml": WITH_SCRIPT, "rules.lua": saved });
    assert.deepEqual([script?.source, script?.file], [source, ""]);
  }
});

test("art goes by its hash, and each file is uploaded once", async () => {
  const { looks } = await agreedScene({ "a.yaml": WITH_ART, ...ART });
  assert.equal(looks?.balls[0].texture?.hash, assetHash(Buffer.from("ball")));
  assert.equal(looks?.balls[1].texture?.hash, "given");
  assert.equal(looks?.sounds[0].when?.event, Trigger_Kind.ENTER);

  const uploads: string[] = [];
  const drop = await readDrop(dropped({ ...ART, "a.yaml": WITH_ART }));
  const uploadAsset = async (bytes: Uint8Array) => String(uploads.push(String(Buffer.from(bytes))));
  await drop.scene({ uploadAsset, uploadMesh: assert.fail });
  assert.deepEqual(uploads, ["ball", "table", "click"]);
});

test("a binding has intents, and its side may be in any letter case", async () => {
  const { seats } = await agreedScene({
    "a.yaml": `seats:
  - bindings:
      - {keys: [a, 1, left shift], side: Left,
         press: {drive: {collider: bat, to: 30}}, release: {message: up}}
      - {side: RIGHT, stick: {}, press: {steer: {force: [1, 0, 0]}}}`,
  });
  const [flipper, stick] = seats[0].bindings;
  assert.deepEqual(flipper.keys, ["a", "1", "left shift"]);
  assert.deepEqual([flipper.side, stick.side], [Binding_Side.LEFT, Binding_Side.RIGHT]);
  assert.deepEqual(flipper.release?.kind, { case: "message", value: "up" });
});

test("a bad script or asset is refused in the command line's words", async () => {
  const model = (asset: string) => `looks:\n  models: [{asset: ${asset}}]`;
  for (const folder of [
    { "a.yaml": WITH_SCRIPT, "rules.lua": Buffer.from("x = 1\n-- café\n", "latin1") },
    { "a.yaml": WITH_SCRIPT, "rules.lua": "\x1bLuaT\0" },
    { "a.yaml": WITH_SCRIPT, "rules.lua": Buffer.of(0xff, 0xfe, 0x41) },
    { "a.yaml": WITH_SCRIPT, "rules.lua": "-".repeat(256 * 1024 + 1) },
    { "a.yaml": "script: {file: rules.lua, source: x}" },
    { "a.yaml": model("{}") },
    { "a.yaml": model("{file: a.glb, hash: b}") },
    { "a.yaml": model(String.raw`{file: "art\ramp.glb"}`) },
    { "a.yaml": model("{file: a.glb}"), "a.glb": "" },
    { "a.yaml": model("{file: a.glb}"), "a.glb": Buffer.alloc((32 << 20) + 1) },
    { "a.yaml": "seats: [{bindings: [{side: middle}]}]" },
  ]) {
    await assertRefusedAlike(folder);
  }
  assert.equal(
    await refusalInPage({ "a.yaml": WITH_SCRIPT }),
    'a.yaml:2: script.file: "rules.lua" is missing: drop it together with a.yaml',
  );
});
