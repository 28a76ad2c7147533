import type { SessionInfo } from "../../gen/carom/v1/state_pb.js";
import { clamp } from "../math/vectors.js";

// The delay is the longest recent wait between frames, and this much more. Less makes the clock catch up with
// the stream and stutter; more makes commands slow to show.
const DELAY_FACTOR = 1.25;
const DELAY_MARGIN_MS = 10;
// A frame that is later than this is a stall, which is not worth hiding with more delay.
const MAX_LATENESS_MS = 200;
// How long a late frame keeps the delay up.
const JITTER_DECAY_MS = 3000;
// How long a correction takes. Shorter passes the network's jitter on to the display.
const CORRECTION_MS = 400;
// Further behind than this and its delay, the clock jumps.
const JUMP_MS = 500;

/** How fast a session's ticks go by in real time. */
export interface Pace {
  ticksPerMs: number;
  /** The expected time between two frames. */
  frameMs: number;
  paused: boolean;
  /** Its ticks go by, but few frames come. */
  resting?: boolean;
}

export const PAUSED_PACE: Pace = { ticksPerMs: 0.06, frameMs: 1000 / 60, paused: true };

export function paceOf(info: SessionInfo, maxRate = 0): Pace {
  const speed =
    (info.overloaded && !info.resting && info.measuredTickRate) || info.tickRate * info.timeScale || 60;
  const frameMs = 1000 / Math.min(maxRate || Infinity, speed);
  return { ticksPerMs: speed / 1000, frameMs, paused: info.paused || info.waiting, resting: info.resting };
}

/**
 * Chooses the tick to draw. Frames come unevenly, and out of step with the display, so this clock runs just
 * far enough behind them that the next has come before it is needed, and corrects itself by changing speed.
 * It never runs backwards or passes the latest tick. Make a new clock at each keyframe.
 */
export class PlaybackClock {
  #longestWaitMs = 0;
  #shown: number;
  #shownAt: number;

  constructor(
    private latest: number,
    private pace: Pace,
    private arrivedAt: number,
  ) {
    this.#shown = latest;
    this.#shownAt = arrivedAt;
  }

  get #delayMs(): number {
    return DELAY_FACTOR * Math.max(this.#longestWaitMs, this.pace.frameMs) + DELAY_MARGIN_MS;
  }

  observe(tick: number, pace: Pace, nowMs: number): void {
    const advanced = tick > this.latest;
    const hasStood = this.pace.paused || this.pace.resting;
    if (advanced && !hasStood) {
      const wait = nowMs - this.arrivedAt;
      const remembered = this.#longestWaitMs * Math.exp(-wait / JITTER_DECAY_MS);
      this.#longestWaitMs = clamp(wait, remembered, pace.frameMs + MAX_LATENESS_MS);
    }
    if (advanced || hasStood) this.arrivedAt = nowMs;
    // There is nothing to show of a rest.
    if (this.pace.resting) this.#shown = Math.max(this.#shown, tick - this.#delayMs * pace.ticksPerMs);
    this.latest = tick;
    this.pace = pace;
  }

  /** The tick to draw, with its fraction. */
  advance(nowMs: number): number {
    const elapsed = Math.max(nowMs - this.#shownAt, 0);
    this.#shownAt += elapsed;

    const { ticksPerMs, paused } = this.pace;
    const delay = this.#delayMs;
    const goal = this.latest + (paused ? 0 : Math.min(nowMs - this.arrivedAt - delay, 0) * ticksPerMs);
    const steady = this.#shown + elapsed * ticksPerMs;
    const farBehind = goal - steady > (JUMP_MS + delay) * ticksPerMs;
    const corrected = farBehind ? goal : steady - (goal - steady) * Math.expm1(-elapsed / CORRECTION_MS);
    return (this.#shown = clamp(corrected, this.#shown, this.latest));
  }
}
