// A browser tells a dropped file's name but not its folder, so a path in a scene or a glTF file is matched by
// its last part. Nothing is ever fetched.
import { BadValue, quote } from "./errors.js";
import { MEBIBYTE } from "./limits.js";

/** The extension of a file's name in lower case, with its dot. Empty if there is none. */
export function extensionOf(file: File): string {
  return /\.[^.]*$/.exec(file.name)?.[0].toLowerCase() ?? "";
}

export async function readBytes(file: Blob, maxBytes: number): Promise<Uint8Array> {
  if (file.size > maxBytes) throw new BadValue(`is larger than the limit of ${maxBytes / MEBIBYTE} MiB`);
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch (fault) {
    throw new BadValue(`cannot be read: ${String(fault)}`);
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
