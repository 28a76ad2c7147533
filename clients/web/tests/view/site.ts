// A server whose page is the harness.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { packageFolder, tempFolder } from "../support/folders.js";
import { Server } from "../support/server.js";

const PAGE = `<!doctype html>
<meta name="viewport" content="width=device-width"><link rel="stylesheet" href="harness.css">
<canvas></canvas><script src="harness.js"></script>`;

export async function startSite(): Promise<Server> {
  const folder = tempFolder();
  writeFileSync(join(folder, "index.html"), PAGE);
  writeFileSync(
    join(folder, "harness.css"),
    "canvas { position: fixed; inset: 0; width: 100%; height: 100% }",
  );
  await build({ entryPoints: [join(packageFolder, "tests/view/harness.ts")], outdir: folder, bundle: true });
  return Server.start({ flags: ["--web-root", folder] });
}
