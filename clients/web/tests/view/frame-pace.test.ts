import assert from "node:assert/strict";
import { test } from "node:test";
import { FramePace } from "../../src/view/state/frame-pace.js";

function isSlowAfter(gaps: number[], goesOn = true): boolean {
  const pace = new FramePace();
  let time = 0;
  for (const gap of [0, ...gaps]) pace.note((time += gap), goesOn);
  return pace.isSlow;
}

const times = (count: number, gap: number) => Array<number>(count).fill(gap);

test("a device is slow for good once many frames in a row are", () => {
  assert.equal(isSlowAfter([...times(8, 100), ...times(100, 16)]), true);
});

test("hitches, a browser that saves power, and a scene that seldom changes are not slow", () => {
  assert.equal(isSlowAfter([...times(7, 5000), 16, ...times(7, 5000)]), false);
  assert.equal(isSlowAfter(times(100, 34)), false);
  assert.equal(isSlowAfter(times(100, 500), false), false);
});
