// A real server whose page is the harness, and paused sessions on it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromJson, type JsonObject } from "@bufbuild/protobuf";
import { build } from "esbuild";
import { type Connection, type Particle, SceneSchema, Sessions } from "../../src/lib/index.js";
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
  await build({
    entryPoints: [join(packageFolder, "tests/view/harness.ts")],
    outdir: folder,
    bundle: true,
    external: ["draco-decoder"],
  });
  return Server.start({ flags: ["--web-root", folder] });
}

let sessions = 0;

export async function startSession(connection: Connection, scene: JsonObject, paused = true) {
  const session = `scene-${++sessions}`;
  await connection.call(Sessions.method.createSession, {
    session,
    scene: fromJson(SceneSchema, scene),
    paused,
  });
  return {
    session,
    step: (ticks: number) =>
      connection.read(Sessions.method.step, { session, ticks: BigInt(ticks) }, () => {}),
    async particles() {
      const particles: Particle[] = [];
      await connection.read(Sessions.method.getState, { session }, (state) =>
        particles.push(...state.particles),
      );
      return particles;
    },
  };
}
