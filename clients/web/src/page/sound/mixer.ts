// Plays sounds, a bounded number at once.

const MAX_VOICES = 24;
// Leaves room for a rare sound amid a hail of a common one.
const MAX_VOICES_OF_A_SOUND = 8;
// Two starts of one sound that are closer than this are heard as one, only louder.
const MERGE_SECONDS = 0.012;

interface Voice {
  readonly buffer: AudioBuffer;
  readonly source: AudioBufferSourceNode;
  readonly level: GainNode;
  readonly startsAt: number;
}

/** Make it within a gesture of the user's, or the browser keeps it silent. */
export class Mixer {
  readonly #context = new AudioContext();
  // A limiter, since many impacts at once would clip.
  readonly #output = new DynamicsCompressorNode(this.#context, { threshold: -6, knee: 6, attack: 0.001 });
  readonly #voices = new Set<Voice>();

  constructor() {
    this.#output.connect(this.#context.destination);
  }

  /** A phone suspends audio for a call or a locked screen, and only a gesture brings it back. */
  wake(): void {
    if (this.#context.state !== "running") this.#context.resume().catch(() => {});
  }

  /** Aims for the sound to be heard in that many seconds. It is dropped if no voice is free. */
  play(buffer: AudioBuffer, gain: number, inSeconds: number): void {
    const context = this.#context;
    if (context.state !== "running") return;
    const startsAt = context.currentTime + Math.max(inSeconds - (context.outputLatency || 0), 0);
    const alike = [...this.#voices].filter((voice) => voice.buffer === buffer);
    const twin = alike.find((voice) => Math.abs(voice.startsAt - startsAt) < MERGE_SECONDS);
    if (twin) {
      twin.level.gain.value = Math.max(twin.level.gain.value, gain);
    } else if (alike.length < MAX_VOICES_OF_A_SOUND && this.#voices.size < MAX_VOICES) {
      const source = new AudioBufferSourceNode(context, { buffer });
      const voice = { buffer, source, level: new GainNode(context, { gain }), startsAt };
      source.connect(voice.level).connect(this.#output);
      source.addEventListener("ended", () => this.#release(voice));
      source.start(startsAt);
      this.#voices.add(voice);
    }
  }

  silence(): void {
    for (const voice of this.#voices) {
      voice.source.stop();
      this.#release(voice);
    }
  }

  #release(voice: Voice): void {
    voice.level.disconnect();
    this.#voices.delete(voice);
  }
}
