// Assets as the server names and carries them: see proto/carom/v1/assets.proto.
import type { AssetChunk } from "../../gen/carom/v1/assets_pb.js";
import { damaged, type Download, hashOf, joinInto, tooLarge } from "./content.js";

/** The largest file that a server takes. */
export const MAX_ASSET_BYTES = 16 << 20;

const BYTES_PER_CHUNK = 256 << 10;
const HASH_PREFIX = new Uint8Array(8).fill(0xff);

export function assetHash(file: Uint8Array): string {
  return hashOf(HASH_PREFIX, file);
}

export function* assetChunks(file: Uint8Array): Generator<Pick<AssetChunk, "data">> {
  for (let start = 0; start < file.length; start += BYTES_PER_CHUNK)
    yield { data: file.subarray(start, start + BYTES_PER_CHUNK) };
}

export class AssetDownload implements Download<AssetChunk, Uint8Array<ArrayBuffer>> {
  readonly #parts: Uint8Array[] = [];
  #size = 0;

  add({ data }: AssetChunk): void {
    this.#size += data.length;
    if (this.#size > MAX_ASSET_BYTES) throw tooLarge("an asset");
    this.#parts.push(data);
  }

  finish(hash: string): Uint8Array<ArrayBuffer> {
    const file = joinInto(Uint8Array, this.#parts);
    if (assetHash(file) !== hash) throw damaged("the asset", hash);
    return file;
  }
}
