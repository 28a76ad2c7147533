// What meshes and assets share: each is named by a hash of its content, and travels in chunks.
// Pages that come over plain HTTP have no crypto.subtle.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { CaromError, Code } from "./error.js";

/** Gathers the chunks of a download. Both methods throw if the server sends something else than was asked. */
export interface Download<Chunk, Content> {
  add(chunk: Chunk): void;
  finish(hash: string): Content;
}

export function hashOf(...parts: ArrayBufferView[]): string {
  const hash = sha256.create();
  for (const part of parts) hash.update(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
  return bytesToHex(hash.digest());
}

export function joinInto<Whole extends Float64Array | Uint32Array | Uint8Array>(
  Whole: new (length: number) => Whole,
  parts: ArrayLike<number>[],
): Whole {
  const whole = new Whole(parts.reduce((length, part) => length + part.length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}

export function tooLarge(what: string): CaromError {
  return new CaromError(Code.DataLoss, `the server sent ${what} that is larger than the limit`);
}

export function damaged(what: string, hash: string): CaromError {
  return new CaromError(Code.DataLoss, `the server sent a damaged copy of ${what} ${hash}`);
}
