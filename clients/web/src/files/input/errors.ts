// How the readers of scene and mesh files fail.

const MAX_QUOTED_LENGTH = 60;

/** A fault found by code that does not know where its input came from. The caller adds the place. */
export class BadValue extends Error {}

/** Follows a fault at the very end of a text whose last line is unfinished. */
export const SEEMS_CUT_OFF = "; the file ends in mid-line, so it seems to be cut off";

/** Reads "scene.yaml:12: problem", or "scene.yaml: problem" if `line` is zero. */
export class FileError extends Error {
  constructor(file: string, line: number, problem: string) {
    super(`${file}${line === 0 ? "" : `:${line}`}: ${problem}`);
  }
}

/** A piece of a file, fit for a message: in quotes, with control characters escaped, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.slice(0, MAX_QUOTED_LENGTH)) + (text.length > MAX_QUOTED_LENGTH ? "..." : "");
}
