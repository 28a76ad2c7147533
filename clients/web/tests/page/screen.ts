// A virtual X display, for the C++ viewer.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { program, tempFolder } from "../support/folders.js";
import { startXvfb } from "../support/xvfb.js";
import type { Rig } from "./browser.js";
import type { Picture } from "./pixels.js";

export const SCREEN = { width: 480, height: 400 };

// Where the header of an XWD file keeps the number of the colours that follow it, and the size of each.
const XWD_COLOR_COUNT = 76;
const XWD_COLOR_BYTES = 12;

async function started(rig: Rig, child: ChildProcess): Promise<void> {
  await once(child, "spawn");
  rig.atEnd(() => child.kill("SIGTERM") && once(child, "exit"));
}

/** Opens carom-viewer so that it fills a screen of its own. */
export async function openViewer(rig: Rig, ...args: string[]) {
  const folder = tempFolder();
  const size = `${SCREEN.width}x${SCREEN.height}`;
  const { display, stop } = await startXvfb(size, "-fbdir", folder);
  rig.atEnd(stop);
  const env = { PATH: process.env.PATH, HOME: folder, DISPLAY: display };
  await started(
    rig,
    spawn(program("carom-viewer"), [...args, "--size", size], {
      env,
      stdio: ["ignore", "ignore", "inherit"],
    }),
  );
  return {
    async moveMouse(x: number, y: number): Promise<void> {
      await promisify(execFile)("xdotool", ["mousemove", String(x), String(y)], { env });
    },
    /** The rows from `top` down. */
    look(top: number): Picture {
      const file = readFileSync(join(folder, "Xvfb_screen0"));
      const start = file.readUInt32BE(0) + XWD_COLOR_BYTES * file.readUInt32BE(XWD_COLOR_COUNT);
      return {
        width: SCREEN.width,
        data: file.subarray(start + 4 * SCREEN.width * top),
        channels: [2, 1, 0],
      };
    },
  };
}
