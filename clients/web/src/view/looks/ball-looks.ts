// Which look a ball has, as the one word that goes to the GPU with its path.
import type { BallLook } from "../../gen/carom/v1/scene_pb.js";

export const MAX_BALL_TEXTURES = 64;
export const BALL_TEXTURE_WIDTH = 512;
export const BALL_TEXTURE_HEIGHT = 256;

// The word is zero for a ball without a look. render/ball-shaders.ts reads the same layout.
const HAS_LOOK = 1;
export const STRIPE = 2;
export const DIGIT_COUNT_SHIFT = 2; // Two bits.
export const DIGITS_SHIFT = 4; // Four bits for each of two.
export const TEXTURE_SHIFT = 12; // One more than the texture's index, or zero.

export class BallLooks {
  /** The hashes of the textures, each once. Those past MAX_BALL_TEXTURES are not used. */
  readonly textures: readonly string[];
  readonly #looks: { group: string; id: number; word: number }[];

  constructor(looks: readonly BallLook[] = []) {
    this.textures = [...new Set(looks.flatMap(({ texture }) => texture?.hash || []))];
    this.#looks = looks.map((look) => ({
      group: look.group,
      id: Number(look.particle),
      word: this.#pack(look),
    }));
  }

  get isEmpty(): boolean {
    return this.#looks.length === 0;
  }

  wordOf(id: number, group: string): number {
    const fits = (look: { group: string; id: number }) =>
      (look.id === 0 || look.id === id) && (look.group === "" || look.group === group);
    return this.#looks.find(fits)?.word ?? 0;
  }

  #pack({ number, stripe, texture }: BallLook): number {
    const digits = [...number.slice(0, 2)].map(Number);
    const index = this.textures.indexOf(texture?.hash ?? "");
    return (
      HAS_LOOK |
      (stripe ? STRIPE : 0) |
      (digits.length << DIGIT_COUNT_SHIFT) |
      (((digits[0] ?? 0) | ((digits[1] ?? 0) << 4)) << DIGITS_SHIFT) |
      ((index < MAX_BALL_TEXTURES ? index + 1 : 0) << TEXTURE_SHIFT)
    );
  }
}
