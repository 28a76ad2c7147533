import assert from "node:assert/strict";

export function assertNear(actual: number | number[], expected: number | number[], tolerance = 1e-9): void {
  const [ours, theirs] = [[actual].flat(), [expected].flat()];
  const apart = Math.hypot(...ours.map((value, i) => value - theirs[i]));
  assert.ok(ours.length === theirs.length && apart <= tolerance, `${ours} is ${apart} from ${theirs}`);
}
