// Follows the cave in real time from Chromium, and prints one JSON object: what a frame costs the page, from
// the socket's message to the updated replica. Processor time holds on a busy machine; real time does not.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { launchChromium } from "../support/chromium.js";
import { packageFolder, tempFolder } from "../support/folders.js";
import { Server } from "../support/server.js";
import { createCave } from "./cave.js";

const PARTICLES = 100_000;
const FRAMES = 600;

const webRoot = tempFolder();
writeFileSync(join(webRoot, "index.html"), "<!doctype html><title>Benchmark</title>");
const entryPoints = [join(packageFolder, "tests/bench/page.ts")];
await build({ entryPoints, outdir: webRoot, bundle: true, minify: true, format: "esm", target: "es2022" });

const server = await Server.start({ flags: ["--web-root", webRoot] });
const browser = await launchChromium();
try {
  const connection = server.connect();
  await createCave(connection, "cave", PARTICLES);
  const page = await browser.newPage();
  await page.goto(server.url);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  const processorMs = async () => {
    const { metrics } = await devTools.send("Performance.getMetrics");
    const ms = (wanted: string) => 1000 * metrics.find(({ name }) => name === wanted)!.value;
    return { script: ms("ScriptDuration"), thread: ms("ThreadTime") };
  };
  const measure = async (frames: number) => {
    const start = await processorMs();
    const followed: Awaited<ReturnType<typeof import("./page.js").follow>> = await page.evaluate(
      `import("/page.js").then((page) => page.follow(${frames}))`,
    );
    const end = await processorMs();
    return { ...followed, scriptMs: end.script - start.script, threadMs: end.thread - start.thread };
  };

  const keyframe = await measure(1);
  await connection.apply("cave", { kind: { case: "setClock", value: { paused: false } } });
  const live = await measure(FRAMES);
  const times = Float64Array.from(live.times).sort();
  const round = (value: number) => Number(value.toPrecision(3));
  console.log(
    JSON.stringify({
      benchmark: "web_decode",
      chromium: browser.version(),
      particles: live.particles,
      frames: live.frames,
      ticks: live.ticks,
      updates_per_frame: Math.round(live.updates / live.frames),
      bytes_per_frame: Math.round(live.bytes / live.frames),
      script_processor_ms_per_frame: round(live.scriptMs / live.frames),
      // With what Chromium spends on the page's thread to deliver the message.
      thread_processor_ms_per_frame: round(live.threadMs / live.frames),
      real_ms_median: round(times[Math.floor(0.5 * times.length)]),
      real_ms_p99: round(times[Math.floor(0.99 * times.length)]),
      keyframe_processor_ms: round(keyframe.scriptMs),
    }),
  );
} finally {
  await browser.close();
  await server.stop();
}
