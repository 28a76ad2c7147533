import { MathUtils } from "three";

/** Numbers from 0 to 1. There is one sequence in a process, which each call starts again. */
export function seeded(seed: number): () => number {
  MathUtils.seededRandom(seed);
  return () => MathUtils.seededRandom();
}
