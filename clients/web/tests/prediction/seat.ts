// Runs in Chromium: a player that takes a picture in each animation frame, and keeps them.
import type { JsonObject } from "@bufbuild/protobuf";
import {
  Connection,
  fromJson,
  type InputAck,
  type IntentKind,
  IntentSchema,
  Lobby,
  type MovingCollider,
  type ParticleState,
  Player,
} from "../../src/lib/index.js";

const LEAST_FRAME_MS = 10;

export interface Drawn {
  startMs: number;
  tick: number;
  particles: ParticleState[];
  colliders: MovingCollider[];
  correction: number;
  /** Seconds past the latest frame. */
  lead: number;
  /** What the picture took, and how many ticks it ran again. */
  ms: number;
  ticksRerun: number;
}

export const intent = (json: JsonObject) => fromJson(IntentSchema, json);

export class Seat {
  drawn: Drawn[] = [];
  readonly acks: InputAck[] = [];
  #waiting: (() => void)[] = [];

  private constructor(readonly player: Player) {
    player.on("ack", (ack) => this.acks.push(ack));
    const onFrame = () => {
      this.#take();
      for (const resolve of this.#waiting.splice(0)) resolve();
      if (!player.follower.finished) requestAnimationFrame(onFrame);
    };
    requestAnimationFrame(onFrame);
  }

  /** Returns the first of them once all predict, and it may send that kind of intent. */
  static async take(session: string, count: number, kind: IntentKind): Promise<Seat[]> {
    const seats: Seat[] = [];
    while (seats.length < count) {
      const connection = new Connection(`ws://${location.host}/socket`);
      seats.push(new Seat(new Player(connection, await connection.call(Lobby.method.join, { session }))));
    }
    const [own] = seats;
    const { follower } = own.player;
    await own.until(
      () =>
        seats.every(({ drawn }) => drawn.length > 0) &&
        follower.info.tick > 0 &&
        follower.figures.roundTripMs > 0 &&
        own.player.may(kind),
    );
    await own.draw(30);
    own.drawn = own.drawn.slice(-1);
    return seats;
  }

  get shown(): Drawn {
    return this.drawn.at(-1)!;
  }

  async draw(count = 1): Promise<Drawn> {
    for (let left = count; left > 0; left--)
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    return this.shown;
  }

  /** The next picture, unless that follows a late one too closely for an input to have had much effect. */
  async drawAfterInput(): Promise<Drawn> {
    const inputMs = performance.now();
    await this.until(() => this.shown.startMs >= inputMs + LEAST_FRAME_MS);
    return this.shown;
  }

  async until(holds: () => boolean): Promise<void> {
    while (!holds()) await this.draw();
  }

  async untilAcknowledged(): Promise<void> {
    await this.draw(3);
    await this.until(() => this.player.figures.acknowledged === this.player.figures.sent);
  }

  ball(group: string, particles = this.shown.particles): ParticleState {
    return particles.find((particle) => this.player.follower.groups[particle.group] === group)!;
  }

  collider(name: string, colliders = this.shown.colliders): MovingCollider | undefined {
    const placed = this.player.follower.setting.colliders.find(({ collider }) => collider?.name === name);
    return colliders.find(({ id }) => id === placed?.id);
  }

  #take(): void {
    const { player } = this;
    const rollbacks = player.predictionFigures?.rollbacks;
    const start = performance.now();
    const { forecast: particles, forecastTick: tick = 0, colliders } = player.display();
    const ms = performance.now() - start;
    if (!particles) return;
    const { latestTick, tickRate } = player.follower.replica;
    const figures = player.predictionFigures!;
    const ticksRerun = figures.rollbacks === rollbacks ? 0 : Math.ceil(tick) - latestTick;
    this.drawn.push({
      startMs: start,
      tick,
      particles,
      colliders,
      correction: figures.correction,
      lead: (tick - latestTick) / tickRate,
      ms,
      ticksRerun,
    });
  }
}
