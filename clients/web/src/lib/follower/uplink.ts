// What a follower sends after its first message, and the stream's idle timeout.
import { create } from "@bufbuild/protobuf";
import {
  type FollowRequest,
  FollowRequestSchema,
  type Frame,
  type Input,
} from "../../gen/carom/v1/streams_pb.js";
import type { Pace } from "./playback-clock.js";

// Any outgoing message carries a ping, if this long has passed since the last.
export const PING_INTERVAL_MS = 100;
// Idle time is counted in timer ticks, not by the clock, so that a frozen page does not time its stream out.
const IDLE_CHECK_MS = 250;

/** Sends inputs on a follower's stream. A Player supplies one. */
export interface InputSource {
  /** Called for each complete frame, after the follower has applied it and before its listeners run. */
  onFrame(frame: Frame, pace: Pace, nowMs: number): void;
  /** The stream has ended. Another may follow. */
  onDisconnect(): void;
  /** The time at which the source next needs a message sent, for inputs or a ping. */
  nextSendMs(lastPingMs: number): number;
  /** Removes and returns the inputs that are ready to be sent. */
  takeInputs(nowMs: number): Input[];
  /** The `exact` for the next message, which may be a stream's first, if there is one to send. */
  takeExact(isFirst: boolean): bigint | undefined;
}

export const pingOf = (nowMs: number) => BigInt(Math.ceil(nowMs * 1000));
export const timeOfPing = (ping: bigint) => Number(ping) / 1000;

/**
 * Serves one stream. Credits wait for a message that is going anyway, until half the window is owed. They
 * never wait for a timer, which a browser slows in a background tab.
 */
export class Uplink {
  readonly #idleTimer: ReturnType<typeof setInterval>;
  #sendTimer?: ReturnType<typeof setTimeout>;
  #unsentCredits = 0;
  #lastPingMs = -Infinity;
  #idleTimeoutMs = Infinity;
  #onTimeout = () => {};
  #closed = false;

  constructor(
    private readonly send: (request: FollowRequest) => void,
    private readonly window: number,
    private readonly inputSource: InputSource | undefined,
  ) {
    this.#idleTimer = setInterval(() => {
      if ((this.#idleTimeoutMs -= IDLE_CHECK_MS) < 0) this.#onTimeout();
    }, IDLE_CHECK_MS);
  }

  /** Calls `onTimeout` after `timeoutMs`. Each call replaces the previous timeout. */
  setIdleTimeout(timeoutMs: number, onTimeout: () => void): void {
    this.#idleTimeoutMs = timeoutMs;
    this.#onTimeout = onTimeout;
  }

  onMessage(): void {
    this.#unsentCredits++;
    this.flush();
  }

  /** Sends what is due, and sets a timer for what is not. */
  flush(): void {
    if (this.#closed) return;
    const now = performance.now();
    const creditsAreDue = this.#unsentCredits >= this.window / 2;
    if (creditsAreDue || this.#nextInputMs() <= now) {
      const inputs = this.inputSource?.takeInputs(now) ?? [];
      const ping = now >= this.#lastPingMs + PING_INTERVAL_MS ? pingOf(now) : 0n;
      if (ping) this.#lastPingMs = now;
      const exact = this.inputSource?.takeExact(false);
      if (creditsAreDue || ping || inputs.length > 0 || exact !== undefined) {
        this.send(create(FollowRequestSchema, { credits: this.#unsentCredits, inputs, ping, exact }));
        this.#unsentCredits = 0;
      }
    }
    clearTimeout(this.#sendTimer);
    const nextSendMs = this.#nextInputMs();
    if (nextSendMs < Infinity)
      this.#sendTimer = setTimeout(() => this.flush(), Math.ceil(Math.max(nextSendMs - now, 0)));
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#idleTimer);
    clearTimeout(this.#sendTimer);
  }

  #nextInputMs(): number {
    return this.inputSource?.nextSendMs(this.#lastPingMs) ?? Infinity;
  }
}
