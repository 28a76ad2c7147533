// The bytes that the URI of a glTF buffer stands for.
import { base64Decode } from "@bufbuild/protobuf/wire";

import { type FindFile, readBytes, resolvePath } from "../input/dropped-files.js";
import { BadValue, quote } from "../input/errors.js";
import { MAX_MESH_FILE_BYTES } from "../input/limits.js";
import { invalid, type JsonObject } from "./json.js";

const BASE64_MARK = ";base64,";

/** Takes an entry of "buffers" or "images" whose URI holds its data. */
export function decodeData(buffer: JsonObject): Uint8Array {
  const uri = buffer.text("uri");
  const mark = uri.indexOf(BASE64_MARK);
  const refusal = invalid(`${buffer.path}.uri is not base64`);
  if (mark < 0) throw refusal;
  try {
    return base64Decode(uri.slice(mark + BASE64_MARK.length));
  } catch {
    throw refusal;
  }
}

/** A plus sign stands for itself, and so does a per cent sign that starts no escape. */
function unescaped(uri: string): string {
  return uri.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    const bytes = Uint8Array.from(escapes.split("%").slice(1), (digits) => parseInt(digits, 16));
    return new TextDecoder().decode(bytes);
  });
}

function leavesFolder(path: string): boolean {
  return /^[/\\]/.test(path) || /^(\.\.|file:|[a-z]:)$/i.test(resolvePath([], path)[0] ?? "");
}

/** Takes base64 data, or the first `byteLength` bytes of a dropped file. */
export async function loadUri(buffer: JsonObject, findFile: FindFile): Promise<Uint8Array> {
  const uri = buffer.text("uri");
  if (uri.startsWith("data:")) return decodeData(buffer);
  const path = unescaped(uri);
  // A page can read only what is dropped on it, but it must not take a model that the command line refuses.
  if (leavesFolder(path)) {
    throw new BadValue(
      `the buffer ${quote(uri)} is outside the model's folder: put it in or below that folder`,
    );
  }
  // Some exporters write a file's name as it is, per cent signs and all.
  const file = findFile([path, uri]);
  const declared = buffer.whole("byteLength");
  if (file.size >= declared) return await readBytes(file.slice(0, declared), MAX_MESH_FILE_BYTES);
  throw new BadValue(`needs ${declared} bytes in ${quote(file.name)}, which has ${file.size}`);
}
