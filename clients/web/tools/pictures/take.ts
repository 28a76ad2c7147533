// Runs each example, and photographs it from the scene's camera.
import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { launchChromium } from "../../tests/support/chromium.js";
import { packageFolder, repository, tempFolder } from "../../tests/support/folders.js";
import { Server } from "../../tests/support/server.js";

const SIZE = { width: 480, height: 300 };
const JPEG_QUALITY = 82;
// An example has run for this long, and a game is shown before its first move.
const SECONDS = 7;
// Art comes after the first picture. The view is done once it has drawn nothing for this long.
const QUIET_MILLISECONDS = 1500;

async function writeSite(): Promise<string> {
  const folder = tempFolder();
  const head = '<!doctype html><link rel="stylesheet" href="page.css">';
  writeFileSync(
    join(folder, "index.html"),
    `${head}<canvas></canvas><script type="module" src="page.js"></script>`,
  );
  writeFileSync(join(folder, "page.css"), "canvas { position: fixed; inset: 0; width: 100%; height: 100% }");
  const entryPoints = [join(packageFolder, "tools/pictures/page.ts")];
  await build({ entryPoints, outdir: folder, bundle: true, format: "esm", external: ["draco-decoder"] });
  return folder;
}

const all = readdirSync(join(repository, "examples")).filter((name) => name.endsWith(".yaml"));
const names = (process.argv.length > 2 ? process.argv.slice(2) : all).map((name) => basename(name, ".yaml"));
const server = await Server.start({ flags: ["--web-root", await writeSite()] });
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: SIZE, bypassCSP: true });
  for (const name of names) {
    await server.carom("create", name, `examples/${name}.yaml`, "--paused");
    const { info } = JSON.parse(await server.carom("info", name, "--json"));
    if (!info.seat_count) await server.carom("step", name, String(Math.round(SECONDS * info.tick_rate)));
    await page.goto(`${server.url}?${name}`);
    await page.waitForFunction("globalThis.view?.ready", null, { timeout: 120_000 });
    for (let drawn; drawn !== (drawn = await page.evaluate("view.framesDrawn"));)
      await page.waitForTimeout(QUIET_MILLISECONDS);
    const path = join(packageFolder, "pictures", `${name}.jpg`);
    await page.screenshot({ path, quality: JPEG_QUALITY });
    console.log(path);
  }
} finally {
  await browser.close();
  await server.stop();
}
