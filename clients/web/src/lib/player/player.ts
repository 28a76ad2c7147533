// Three instants matter. The stream's display runs a little behind the latest frame. The seat's colliders are
// shown ahead of it, at the tick that a move made now will be in time for. With a round trip between the two,
// a puck would be hit long before or after it is seen to be, so a few particles are flown ahead too.
import { clone, create, type MessageInitShape } from "@bufbuild/protobuf";
import { IntentSchema, MoveIntentSchema } from "../../gen/carom/v1/intent_pb.js";
import type { Ticket } from "../../gen/carom/v1/lobby_pb.js";
import type { Seat } from "../../gen/carom/v1/scene_pb.js";
import type { Frame, InputAck } from "../../gen/carom/v1/streams_pb.js";
import { EventEmitter } from "../follower/event-emitter.js";
import { Follower, type FollowOptions, type Instant } from "../follower/follower.js";
import type { Pace } from "../follower/playback-clock.js";
import { clamp } from "../math/vectors.js";
import type { MovingCollider } from "../replica/collider-tracks.js";
import type { ParticleState } from "../replica/path.js";
import type { Connection } from "../rpc/connection.js";
import { CorrectionSmoother } from "./correction-smoother.js";
import { Forecast } from "./forecast.js";
import { InputScheduler } from "./input-scheduler.js";

// Time constants of error smoothing. Shorter looks like a jump, and longer shows a wrong pose for longer. A
// particle's is shorter, since its error comes from an opponent's hit, which the player must react to.
const COLLIDER_FADE_MS = 100;
const PARTICLE_FADE_MS = 50;
// If frames stop, particles fly on for this long at most.
const LONGEST_FORECAST_MS = 500;
const MAX_FORECAST_TICKS = 120;
// The input clock is followed at up to this many times its speed. Any more is smoothed as a correction.
const MAX_CLOCK_RATE = 2;

export interface PlayerOptions extends Omit<FollowOptions, "key"> {
  /** The most times a second that moves are sent. Spawns and strikes go at once. Default: 60. */
  inputRate?: number;
  /** Whether to fly a few particles ahead, so that hits look right: see Instant.forecast. Default: true. */
  forecast?: boolean;
}

/** Plays a seat: sends intent, and shows its own colliders without waiting for the server. */
export class Player extends EventEmitter<{ ack: [ack: InputAck] }> {
  readonly follower: Follower;

  readonly #inputs: InputScheduler;
  readonly #colliderSmoother = new CorrectionSmoother<MovingCollider>(COLLIDER_FADE_MS);
  readonly #particleSmoother = new CorrectionSmoother<ParticleState>(PARTICLE_FADE_MS);
  #forecast?: Forecast;
  #shownAt = 0;
  #shownTick = 0;

  /** Takes a ticket from Lobby.Join or JoinOrCreate. A ticket that was used before is fine. */
  constructor(
    connection: Connection,
    readonly ticket: Ticket,
    private readonly options: PlayerOptions = {},
  ) {
    super();
    // Start from the clock: the server ignores sequence numbers that were used with the same ticket.
    const firstSequence = BigInt(Date.now()) * 1000n;
    // Listeners may send, so they wait until the scheduler is done with the frame.
    const onAck = (ack: InputAck) => queueMicrotask(() => this.emit("ack", ack));
    const inputs = new InputScheduler(
      ticket.member?.seat ?? "",
      options.inputRate || 60,
      firstSequence,
      onAck,
    );
    this.#inputs = inputs;
    this.follower = new Follower(
      connection,
      ticket.session,
      { ...options, key: ticket.key },
      {
        onFrame: (frame, pace, nowMs) => this.#onFrame(frame, pace, nowMs),
        onDisconnect: () => inputs.onDisconnect(),
        nextSendMs: (lastPingMs) => inputs.nextSendMs(lastPingMs),
        takeInputs: (nowMs) => inputs.takeInputs(nowMs),
      },
    );
  }

  /** Undefined until the first frame, and for a spectator. */
  get seat(): Seat | undefined {
    return this.follower.setting.seats.find(({ name }) => name === this.ticket.member?.seat);
  }

  /** Totals of inputs. */
  get figures(): Readonly<InputScheduler["figures"]> {
    return this.#inputs.figures;
  }

  /** Moves a collider. Call it freely: only the latest for each collider is sent, if it changes anything. */
  move(move: MessageInitShape<typeof MoveIntentSchema>): void {
    this.#inputs.move(clone(MoveIntentSchema, create(MoveIntentSchema, move)));
    this.follower.wake();
  }

  /** Sends a spawn or a strike, exactly once. Returns the sequence number that its ack will have. */
  send(intent: MessageInitShape<typeof IntentSchema>): bigint {
    const sequence = this.#inputs.send(clone(IntentSchema, create(IntentSchema, intent)), performance.now());
    this.follower.wake();
    return sequence;
  }

  /** As Follower.display, with the seat's colliders where the moves so far will take them. */
  display(nowMs = performance.now()): Instant {
    const behind = this.follower.display(nowMs);
    const { prediction, pace } = this.#inputs;
    if (!prediction.hasColliders) return behind;
    const elapsed = Math.max(nowMs - this.#shownAt, 0);
    const tick = pace.paused ? behind.tick : this.#inputs.tickAhead(nowMs);
    const before = clamp(this.#shownTick, tick - MAX_CLOCK_RATE * elapsed * pace.ticksPerMs, tick);
    this.#shownAt += elapsed;
    this.#shownTick = tick;

    let forecast: ParticleState[] | undefined;
    if (this.#forecast?.covers(this.follower.replica.particleCount)) {
      forecast = this.#particleSmoother.apply(this.#particlesAt(before), this.#particlesAt(tick), elapsed);
    } else {
      this.#particleSmoother.reset();
    }
    const isAhead = ({ id }: MovingCollider) => (forecast ? !prediction.isRemote(id) : prediction.isOwn(id));
    const predicted = prediction.sample(tick).filter(isAhead);
    const colliders = [
      ...behind.colliders.filter((collider) => !isAhead(collider)),
      ...this.#colliderSmoother.apply(prediction.sample(before), predicted, elapsed),
    ];
    return { ...behind, colliders, forecast };
  }

  /** Disconnects. The seat is held for the grace period, unless Connection.leave frees it. */
  close(): void {
    this.follower.close();
  }

  #onFrame(frame: Frame, pace: Pace, nowMs: number): void {
    const { colliders, figures } = this.follower;
    this.#inputs.onFrame(frame, { pace, colliders, roundTripMs: figures.roundTripMs }, nowMs);
    if (frame.keyframe) this.#particleSmoother.reset();
    if (frame.setting && this.options.forecast !== false) {
      this.#forecast = new Forecast(frame.setting, colliders.tickRate);
    }
  }

  #particlesAt(tick: number): ParticleState[] {
    const { replica, groups } = this.follower;
    const { prediction, pace } = this.#inputs;
    const from = replica.latestTick;
    const to = Math.min(tick, from + LONGEST_FORECAST_MS * pace.ticksPerMs, from + MAX_FORECAST_TICKS);
    const particles = replica.sample(tick);
    for (const particle of to > from ? particles : []) {
      this.#forecast?.fly(particle, groups[particle.group], from, to, (at) => prediction.sample(at));
    }
    return particles;
  }
}
