import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** Set by tools/run-bundled.js, since a bundled test does not know where its source is. */
export const packageFolder = resolve(process.env.CAROM_WEB_PACKAGE ?? ".");
export const repository = resolve(packageFolder, "../..");

/** The path of one of Carom's programs, which are in $CAROM_BIN or else in build/bin. */
export function program(name: "caromd" | "carom" | "carom-viewer"): string {
  return resolve(process.env.CAROM_BIN ?? join(repository, "build/bin"), name);
}

const cleanUps: (() => void)[] = [];
process.once("exit", () => cleanUps.reverse().forEach((cleanUp) => cleanUp()));

/** Runs when the process ends, the latest first. */
export function atExit(cleanUp: () => void): void {
  cleanUps.push(cleanUp);
}

/** A new folder, which is removed when the process ends. */
export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "carom-web-"));
  atExit(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
