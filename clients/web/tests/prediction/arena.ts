// A server, and Chromium behind a bad link to it: a round trip of 150 ms, with jitter and stalls.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { startRelay } from "../lib/relay.js";
import { launchChromium } from "../support/chromium.js";
import { packageFolder, repository, tempFolder } from "../support/folders.js";
import { Server } from "../support/server.js";

/** `script` is the module of tests/ whose functions `play` calls. */
export async function openArena<Plays extends Record<string, (...args: never[]) => unknown>>(script: string) {
  const webRoot = tempFolder();
  writeFileSync(join(webRoot, "index.html"), "<!doctype html><title>Prediction</title>");
  const entryPoints = { plays: join(packageFolder, "tests", script) };
  await build({
    entryPoints,
    outdir: webRoot,
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2022",
  });
  const server = await Server.start({ flags: ["--web-root", webRoot] });
  const relay = await startRelay(server);
  Object.assign(relay.link, { delayMs: 65, jitterMs: 20, stallMs: 150 });
  const browser = await launchChromium();
  return {
    server,
    browser,
    /** Makes a session of an example, under its name, which starts with that many players. */
    async create(game: string, players: number): Promise<void> {
      const file = join(tempFolder(), "scene.yaml");
      const text = readFileSync(join(repository, "examples", `${game}.yaml`), "utf8");
      const moved = text.replaceAll("{file: ", `{file: ${repository}/examples/`);
      writeFileSync(file, moved.replace(/min_players: \d+/, `min_players: ${players}`));
      await server.carom("create", game, file);
    },
    async play<Name extends keyof Plays & string>(name: Name, ...args: Parameters<Plays[Name]>) {
      const page = await browser.newPage();
      try {
        await page.goto(`http://${relay.host}/`);
        const call = `import("/plays.js").then((plays) => plays.${name}(...${JSON.stringify(args)}))`;
        return (await page.evaluate(call)) as Awaited<ReturnType<Plays[Name]>>;
      } finally {
        await page.close();
      }
    },
    async close(): Promise<void> {
      await browser.close();
      relay.close();
      await server.stop();
    },
  };
}
