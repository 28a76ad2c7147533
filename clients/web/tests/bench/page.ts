// The browser's side of decode.ts: a follower whose work on each message is timed.
import { Connection, Follower } from "../../src/lib/index.js";

let times: number[] = [];

// Listeners run in the order in which they were added, so the library's lies between these two.
class TimedSocket extends WebSocket {
  constructor(url: string) {
    super(url);
    let start = 0;
    this.addEventListener("message", () => (start = performance.now()));
    queueMicrotask(() => this.addEventListener("message", () => times.push(performance.now() - start)));
  }
}

const follower = new Follower(
  new Connection(`ws://${location.host}/socket`, { WebSocket: TimedSocket }),
  "cave",
);

/** Waits for more frames, and tells what they took. */
export async function follow(frames: number) {
  const before = { ...follower.figures, tick: follower.replica.latestTick };
  times = [];
  await follower.until(() => follower.figures.frames >= before.frames + frames);
  await new Promise((resolve) => setTimeout(resolve));
  const after = follower.figures;
  return {
    particles: follower.replica.particleCount,
    frames: after.frames - before.frames,
    ticks: follower.replica.latestTick - before.tick,
    updates: after.updates - before.updates,
    bytes: after.bytes - before.bytes,
    times,
  };
}
