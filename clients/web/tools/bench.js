import { join } from "node:path";
import { packageFolder } from "./folders.js";
import { runBundled } from "./run-bundled.js";

await runBundled([], [join(packageFolder, "tests/bench/decode.ts")]);
