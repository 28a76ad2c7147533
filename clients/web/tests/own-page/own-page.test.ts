// A game's own page, served by --web-root.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { sampleGltf } from "../files/samples.js";
import { quarters, squareGlb } from "../page/art.js";
import { launchChromium } from "../support/chromium.js";
import { packageFolder, tempFolder } from "../support/folders.js";
import { Server } from "../support/server.js";
import { tone } from "../support/wave.js";

// Debian's fonts-dejavu-core has it, which the C++ viewer needs too.
const FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";
// (module (func (export "answer") (result i32) i32.const 42))
const WASM =
  "0061736d01000000" + "0105016000017f" + "03020100" + "070a0106616e737765720000" + "0a06010400412a0b";
const PAGE = `<!doctype html><link rel="stylesheet" href="game.css"><body onload="ranInline = true">
<script>ranInline = true</script><script type="module" src="game.mjs"></script>`;

const plain = (color: number) => quarters(color, color, color, color);

function texturedSquare(color: number): Buffer {
  const material = { pbrMetallicRoughness: { baseColorTexture: { index: 0 }, metallicFactor: 0 } };
  const changes = { scene: 0, scenes: [{ nodes: [0] }], nodes: [{ mesh: 0 }] };
  return squareGlb({ material, image: plain(color), changes });
}

/** The same square as a .gltf, whose buffer and texture are files of their own. */
function squareApart(color: number): Record<string, string | Buffer> {
  const glb = texturedSquare(color);
  const jsonEnd = 20 + glb.readUInt32LE(12);
  const json = JSON.parse(glb.toString("utf8", 20, jsonEnd));
  json.buffers[0].uri = "apart.bin";
  json.images = [{ uri: "apart.png" }];
  return {
    "art/apart.gltf": JSON.stringify(json),
    "art/apart.bin": glb.subarray(jsonEnd + 8),
    "art/apart.png": plain(color),
  };
}

async function writeSite(): Promise<string> {
  const folder = tempFolder();
  mkdirSync(join(folder, "art"));
  for (const [path, contents] of Object.entries({
    "index.html": PAGE,
    "game.css": '@font-face { font-family: Title; src: url("art/title.ttf") }',
    "answer.wasm": Buffer.from(WASM, "hex"),
    "art/embedded.glb": texturedSquare(0x00ff00ff),
    ...squareApart(0x0000ffff),
    "art/draco.gltf": sampleGltf("draco_quantized"),
    "art/ping.wav": tone(0.25),
    "art/title.ttf": readFileSync(FONT),
    "compose.yaml": "private",
  })) {
    writeFileSync(join(folder, path), contents);
  }
  const decoder = join(packageFolder, "node_modules/three/examples/jsm/libs/draco/gltf");
  cpSync(decoder, join(folder, "draco"), { recursive: true });
  const entryPoints = [join(packageFolder, "tests/own-page/game.ts")];
  await build({ entryPoints, outfile: join(folder, "game.mjs"), bundle: true, format: "esm" });
  return folder;
}

test("a three.js page gets its art, and runs no script that is inline or from elsewhere", async (t) => {
  const askedElsewhere: (string | undefined)[] = [];
  const elsewhere = createServer(({ url }, answer) => answer.end(String(askedElsewhere.push(url))));
  await once(elsewhere.listen(0, "127.0.0.1"), "listening");
  t.after(() => elsewhere.close());
  const server = await Server.start({ flags: ["--web-root", await writeSite()] });
  t.after(() => server.stop());
  const browser = await launchChromium();
  t.after(() => browser.close());

  const page = await browser.newPage({ viewport: { width: 100, height: 100 } });
  await page.goto(`${server.url}#http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}`);
  assert.deepEqual(await page.evaluate("loadArt()"), {
    glb: "green",
    gltf: "blue",
    draco: 36,
    answer: 42,
    sound: [0.25, 0.25],
    fonts: ["loaded"],
  });
  assert.deepEqual(await page.evaluate("trespassed"), []);
  assert.equal(await page.evaluate("globalThis.ranInline"), undefined);
  assert.deepEqual(askedElsewhere, []);
  assert.equal((await fetch(`${server.url}compose.yaml`)).status, 404);
});
