// A script's text, from a file as people's editors save it.
import { readBytes } from "../input/dropped-files.js";
import { BadValue, FileError } from "../input/errors.js";
import { MAX_DOCUMENT_BYTES, MAX_SCRIPT_BYTES } from "../input/limits.js";
import { encodingOf, lineAt } from "./syntax.js";

function isWellFormed(bytes: Uint8Array): boolean {
  try {
    new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** Reads UTF-8, or UTF-16 with a byte-order mark. The lines of the result end in LF. */
export async function readScript(file: File): Promise<string> {
  const bytes = await readBytes(file, MAX_DOCUMENT_BYTES);
  const encoding = encodingOf(bytes);
  if (encoding !== "utf-8" && bytes.length % 2 !== 0)
    throw new BadValue("is cut off within a UTF-16 character");
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
  if (new TextEncoder().encode(text).length > MAX_SCRIPT_BYTES) {
    throw new BadValue(`is larger than a script's limit of ${MAX_SCRIPT_BYTES / 1024} KiB`);
  }
  // Bytecode, and UTF-16 without its mark, have zero bytes. The decoder leaves U+FFFD for wrong bytes.
  const damage = text.search(isWellFormed(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (damage < 0) return text;
  throw new FileError(
    file.name,
    lineAt(text, damage),
    "is not UTF-8 text: save the script's source as UTF-8",
  );
}
