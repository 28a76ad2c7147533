// A scene's sounds, fetched and decoded.
import type { Connection } from "../../lib/index.js";

// Decoded audio is tens of times as large as its file, and a scene may have 64 sounds.
const MAX_FILE_BYTES = 4 << 20;
const MAX_SECONDS = 30;
const SAMPLE_RATE = 48_000;

async function decode(file: Uint8Array<ArrayBuffer>): Promise<AudioBuffer> {
  if (file.length > MAX_FILE_BYTES)
    throw new Error(`is larger than the limit of ${MAX_FILE_BYTES >> 20} MiB`);
  // An offline context needs no gesture, so the sounds are ready for the first one.
  const buffer = await new OfflineAudioContext(1, 1, SAMPLE_RATE).decodeAudioData(file.buffer).catch(() => {
    throw new Error("is not audio that this browser can play");
  });
  if (buffer.duration > MAX_SECONDS) throw new Error(`is longer than the limit of ${MAX_SECONDS} seconds`);
  return buffer;
}

export class SoundBank {
  // Has an entry for each hash that has been asked for, with a value once it is decoded.
  readonly #buffers = new Map<string, AudioBuffer | undefined>();
  #queue = Promise.resolve();
  #hasComplained = false;

  /** `onProblem` is told of the first sound that is left out, and of no other. */
  constructor(
    private readonly connection: Connection,
    private readonly onProblem: (message: string) => void,
  ) {}

  get(hash: string): AudioBuffer | undefined {
    return this.#buffers.get(hash);
  }

  /** Loads those that are new, one at a time, and forgets those that are not in the list. */
  request(hashes: readonly string[]): void {
    for (const hash of this.#buffers.keys()) if (!hashes.includes(hash)) this.#buffers.delete(hash);
    hashes.forEach((hash, index) => {
      if (this.#buffers.has(hash)) return;
      this.#buffers.set(hash, undefined);
      this.#queue = this.#queue.then(() => this.#load(hash, index));
    });
  }

  async #load(hash: string, index: number): Promise<void> {
    const file = await this.connection.getAsset(hash).catch(() => undefined);
    if (!this.#buffers.has(hash)) return;
    if (file === undefined) {
      // The next request tries again.
      this.#buffers.delete(hash);
      return this.#complain(index, "could not be fetched");
    }
    await decode(file).then(
      (buffer) => this.#buffers.set(hash, buffer),
      ({ message }: Error) => this.#complain(index, message),
    );
  }

  #complain(index: number, problem: string): void {
    if (!this.#hasComplained) this.onProblem(`The scene’s sound ${index + 1} ${problem}, and is left out.`);
    this.#hasComplained = true;
  }
}
