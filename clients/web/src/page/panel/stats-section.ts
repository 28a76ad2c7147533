// The figures of the session and the connection.
import type { Follower } from "../../lib/index.js";
import { formatCount } from "../text/numbers.js";
import { KeyValueTable, section } from "./fields.js";

const WINDOW_MILLISECONDS = 1000;
const NONE = "–";

/** Turns a running total into a rate. A total that falls has started over. */
class Rate {
  #perSecond = 0;
  #total = 0;
  #since = performance.now();

  observe(total: number): number {
    const now = performance.now();
    if (total < this.#total) {
      [this.#total, this.#since] = [total, now];
    } else if (now - this.#since >= WINDOW_MILLISECONDS) {
      this.#perSecond = (1000 * (total - this.#total)) / (now - this.#since);
      [this.#total, this.#since] = [total, now];
    }
    return this.#perSecond;
  }
}

export function roundTripOf({ state, figures }: Follower): string | undefined {
  return state === "live" && figures.roundTripMs > 0 ? `${figures.roundTripMs.toFixed(1)} ms` : undefined;
}

export class StatsSection {
  readonly #table = new KeyValueTable();
  readonly root = section("Figures", true, this.#table.root);
  readonly #bytes = new Rate();
  readonly #frames = new Rate();
  readonly #pictures = new Rate();

  show(follower: Follower, framesDrawn: number): void {
    const { info, figures } = follower;
    if (figures.frames === 0) return;
    const running = follower.state === "live" && !info.paused && !info.waiting;
    const server = `${info.measuredTickRate.toFixed(0)} ticks/s of ${(1e3 * info.tickSeconds).toFixed(2)} ms`;
    const kilobytes = this.#bytes.observe(figures.bytes) / 1e3;
    const pictures = this.#pictures.observe(framesDrawn);
    this.#table.show([
      ["Tick", `${formatCount(info.tick)} (${(Number(info.tick) / info.tickRate).toFixed(1)} s)`],
      ["Particles", formatCount(info.particleCount)],
      ["Impacts", formatCount(info.impacts)],
      ["Server", running ? (info.resting ? "at rest" : server) : NONE],
      ["Lag", running ? `${figures.lagMs.toFixed(0)} ms` : NONE],
      ["Round trip", roundTripOf(follower) ?? NONE],
      ["Bandwidth", `${kilobytes.toFixed(1)} kB/s at ${this.#frames.observe(figures.frames).toFixed(0)} Hz`],
      ["Drawing", pictures > 0 ? `${pictures.toFixed(0)} frames/s` : NONE],
    ]);
  }
}
