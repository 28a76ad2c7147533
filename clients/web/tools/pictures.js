// Remakes the gallery's pictures: node tools/pictures.js [EXAMPLE]... It needs caromd, carom and Chromium.
import { join } from "node:path";
import { packageFolder } from "./folders.js";
import { runBundled } from "./run-bundled.js";

await runBundled([], [join(packageFolder, "tools/pictures/take.ts")], process.argv.slice(2));
