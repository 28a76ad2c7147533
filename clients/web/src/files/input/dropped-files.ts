// A browser tells a dropped file's name but not its folder, so a path in a scene or a glTF file is matched by
// its last part. Nothing is ever fetched.
import { BadValue, quote } from "./errors.js";
import { MEBIBYTE } from "./limits.js";

const PIECE_BYTES = MEBIBYTE;

/** The extension of a file's name in lower case, with its dot. Empty if there is none. */
export function extensionOf(file: File): string {
  return /\.[^.]*$/.exec(file.name)?.[0].toLowerCase() ?? "";
}

export function checkFileSize(file: Blob, maxBytes: number): void {
  if (file.size > maxBytes) throw new BadValue(`is larger than the limit of ${maxBytes / MEBIBYTE} MiB`);
}

export async function readBytes(file: Blob, maxBytes: number): Promise<Uint8Array> {
  checkFileSize(file, maxBytes);
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch (fault) {
    throw new BadValue(`cannot be read: ${String(fault)}`);
  }
}

/** Leaves no garbage, since one buffer carries every piece. */
async function streamInto(room: Uint8Array, file: Blob): Promise<void> {
  const reader = file.stream().getReader({ mode: "byob" });
  let buffer = new ArrayBuffer(Math.min(room.length, PIECE_BYTES));
  for (let at = 0; at < room.length;) {
    const { done, value } = await reader.read(new Uint8Array(buffer));
    if (done) throw new Error("the stream ended early");
    room.set(value, at);
    at += value.length;
    buffer = value.buffer;
  }
  await reader.cancel();
}

/** Fills `room`, which has the file's size, piece by piece, so that the file is never in memory twice. */
export async function readInto(room: Uint8Array, file: Blob): Promise<void> {
  // A file that is gone may pass for an empty one, until it is read.
  if (room.length === 0) await readBytes(file, 0);
  try {
    await streamInto(room, file);
  } catch {
    // Not every browser has such a reader, and a stream that fails does not say why.
    for (let at = 0; at < room.length; at += PIECE_BYTES) {
      room.set(await readBytes(file.slice(at, at + PIECE_BYTES), PIECE_BYTES), at);
    }
  }
}

/** The segments of `path` relative to `folder`, with "." and ".." resolved. */
export function resolvePath(folder: readonly string[], path: string): string[] {
  const steps = [...folder];
  for (const step of path.normalize().split(/[/\\]/)) {
    if (step === ".." && (steps.at(-1) ?? "..") !== "..") steps.pop();
    else if (step !== "." && step !== "") steps.push(step);
  }
  return steps;
}

/** Gives the file for the first of these spellings of a path that leads to one. Throws BadValue. */
export type FindFile = (paths: readonly string[]) => File;

export class DroppedFiles {
  /** The path that first led to each file. */
  readonly #paths = new Map<File, readonly string[]>();
  readonly #byFoldedName = new Map<string, File[]>();

  constructor(files: readonly File[]) {
    for (const file of files) {
      const name = file.name.normalize().toLowerCase();
      this.#byFoldedName.set(name, [...(this.#byFoldedName.get(name) ?? []), file]);
    }
  }

  has(path: string): boolean {
    return this.#byFoldedName.has(resolvePath([], path).at(-1)?.toLowerCase() ?? "");
  }

  /** The file that `referrer` means by `path`. Letter case counts only where it tells two files apart. */
  find(path: string, referrer: File): File {
    const steps = resolvePath(this.#paths.get(referrer)?.slice(0, -1) ?? [], path);
    const name = steps.at(-1) ?? "";
    const alike = this.#byFoldedName.get(name.toLowerCase()) ?? [];
    const exact = alike.filter((file) => file.name.normalize() === name);
    const [file, rival] = exact.length > 0 ? exact : alike;
    if (!file) throw new BadValue(`${quote(name)} is missing: drop it together with ${referrer.name}`);
    if (rival) throw new BadValue(`more than one of the dropped files is called ${quote(name)}`);

    const earlier = this.#paths.get(file) ?? steps;
    if (earlier.join("/") !== steps.join("/")) {
      throw new BadValue(
        `${quote(steps.join("/"))} cannot be told from ${quote(earlier.join("/"))}, ` +
          "as a page sees no folders: give each file a name of its own",
      );
    }
    this.#paths.set(file, steps);
    return file;
  }
}
