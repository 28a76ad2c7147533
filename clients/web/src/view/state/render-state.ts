// The particles of a session at the instant on show, and the traces that they have left.
import { Vector3 } from "three";
import type { Follower, Instant, ParticleState } from "../../lib/index.js";
import type { Ball } from "../geometry/vectors.js";
import { ContactMarkers } from "../overlays/contact-markers.js";
import { MAX_TRAILS, POINTS_PER_TRAIL, Trails } from "../overlays/trails.js";
import { colorOf, PackedPaths } from "./packed-paths.js";
import type { RenderSettings } from "./render-settings.js";

function haveSameLooks(first: readonly ParticleState[] = [], second: readonly ParticleState[] = []): boolean {
  const isSame = ({ radius, color, group, position }: ParticleState, other: ParticleState) =>
    radius === other.radius &&
    color === other.color &&
    group === other.group &&
    position.every((x, axis) => x === other.position[axis]);
  return first.length === second.length && first.every((particle, i) => isSame(particle, second[i]));
}

export class RenderState {
  readonly paths = new PackedPaths();
  readonly contacts = new ContactMarkers();
  trails = new Trails();
  #instant?: Instant;
  // The simulated time at which a ball last moved.
  #lastMovedAt = -Infinity;
  #first?: ParticleState;

  constructor(private readonly follower: Follower) {}

  /** Simulated seconds. */
  get time(): number {
    return (this.#instant?.forecastTick ?? this.#instant?.tick ?? 0) / this.follower.replica.tickRate;
  }

  get isForecast(): boolean {
    return this.#instant?.forecast !== undefined;
  }

  /** Returns whether there is anything new to see. */
  advance(instant: Instant, { trails, trailSeconds }: RenderSettings): boolean {
    const before = this.time;
    const fading = (trails && before < this.#lastMovedAt + trailSeconds) || this.contacts.lastsUntil(before);
    const restarted = this.#instant !== undefined && instant.epoch !== this.#instant.epoch;
    if (restarted) this.contacts.clear();
    if (restarted || !trails) this.trails = new Trails();
    const forecastBefore = this.#instant?.forecast;
    this.#instant = instant;

    const repacked = this.paths.update(
      this.follower.replica,
      instant.forecastTick ?? instant.tick,
      instant.forecast,
    );
    const changed = repacked || !haveSameLooks(forecastBefore, instant.forecast);
    if (changed || this.paths.isAnimating) this.#lastMovedAt = this.time;
    if (!changed && (this.time === before || !(fading || this.paths.isAnimating))) return false;
    if (trails) this.#recordTrails(trailSeconds);
    return true;
  }

  /** The balls, or an even share of them that is no more than `maxCount`. */
  *balls(maxCount = Infinity, tick = this.#instant?.tick): Generator<Ball> {
    const { replica } = this.follower;
    const forecast = this.#instant?.forecast;
    // A power of two, so that most trails carry on when the number of balls changes.
    const stride =
      2 ** Math.ceil(Math.log2(Math.max((forecast?.length ?? replica.particleCount) / maxCount, 1)));
    if (forecast) {
      const shown = forecast.filter(({ id }) => (id - forecast[0].id) % stride === 0).slice(0, maxCount);
      return yield* shown.map((particle) => this.#ballOf(particle));
    }
    for (let row = 0, count = 0; row < replica.rowCount && count < maxCount; row += stride) {
      const particle = replica.particle(row, tick);
      if (!particle) continue;
      count++;
      yield this.#ballOf(particle);
    }
  }

  /** Where the group's ball with the lowest id is. Others are looked at only when that one has gone. */
  firstOf(group: string): Vector3 | undefined {
    const { replica, groups } = this.follower;
    const { tick, forecast } = this.#instant ?? {};
    if (forecast) {
      const member = forecast.find((particle) => groups[particle.group] === group);
      return member && new Vector3(...member.position);
    }
    const memberAt = (row: number) => {
      const particle = replica.particle(row, tick);
      return particle && groups[particle.group] === group ? particle : undefined;
    };
    let first = this.#first && this.#first.row < replica.rowCount ? memberAt(this.#first.row) : undefined;
    if (groups.includes(group) && (!first || first.id !== this.#first?.id)) {
      for (let row = 0; row < replica.rowCount; row++) {
        const member = memberAt(row);
        if (member && member.id < (first?.id ?? Infinity)) first = member;
      }
    }
    this.#first = first;
    return first && new Vector3(...first.position);
  }

  #ballOf(particle: ParticleState): Ball {
    return {
      id: particle.id,
      position: new Vector3(...particle.position),
      velocity: new Vector3(...particle.velocity),
      radius: particle.radius,
      color: colorOf(particle),
      group: this.follower.groups[particle.group] ?? "",
    };
  }

  // The replica remembers what happened between two pictures, so trails curve and bounce on a slow device
  // too.
  #recordTrails(duration: number): void {
    const { tickRate, earliestTick, period } = this.follower.replica;
    this.trails.period.fromArray(period);
    const from = Math.max(this.trails.time, this.time - duration, earliestTick / tickRate);
    const steps = this.#instant?.forecast ? 1 : Math.ceil(((this.time - from) / duration) * POINTS_PER_TRAIL);
    for (let step = 1; step < steps; step++) {
      const time = from + ((this.time - from) * step) / steps;
      this.trails.record(this.balls(MAX_TRAILS, time * tickRate), time, duration);
    }
    this.trails.record(this.balls(MAX_TRAILS), this.time, duration);
  }
}
