import { add, scale, subtract, rotationBetween, rotatedBy } from "../math/vectors.js";
import type { MovingCollider } from "../replica/collider-tracks.js";

/**
 * Error smoothing for a seat's colliders. Each is drawn at its predicted pose plus an offset. A
 * correction adds to the offset, which decays exponentially, so predicted motion shows with no lag.
 */
export class CorrectionSmoother {
  #shown: readonly MovingCollider[] = [];

  /** An offset shrinks to 1/e in this time. */
  constructor(private readonly fadeMs: number) {}

  /** `before` and `now` are the current prediction for the last picture's instant and for this one's. */
  apply(
    before: readonly MovingCollider[],
    now: readonly MovingCollider[],
    elapsedMs: number,
  ): MovingCollider[] {
    const kept = Math.exp(-elapsedMs / this.fadeMs);
    const shown = now.map((body) => {
      const was = before.find(({ id }) => id === body.id);
      const seen = this.#shown.find(({ id }) => id === body.id);
      if (!was || !seen) return body;
      const position = add(body.position, subtract(seen.position, was.position), kept);
      const rotation = scale(rotationBetween(was.orientation, seen.orientation), kept);
      return { ...body, position, orientation: rotatedBy(body.orientation, rotation) };
    });
    this.#shown = shown;
    return shown;
  }
}
