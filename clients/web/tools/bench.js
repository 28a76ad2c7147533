import { join } from "node:path";
import { packageFolder } from "./folders.js";
import { runBundled } from "./run-bundled.js";

const names = process.argv.length > 2 ? process.argv.slice(2) : ["decode", "prediction"];
for (const name of names) {
  if (!process.exitCode) await runBundled([], [join(packageFolder, `tests/bench/${name}.ts`)]);
}
