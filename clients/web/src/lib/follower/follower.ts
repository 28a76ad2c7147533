import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Ticket } from "../../gen/carom/v1/lobby_pb.js";
import { Sessions } from "../../gen/carom/v1/sessions_pb.js";
import {
  type Event,
  type EventFilterSchema,
  type FailedBatch,
  MetadataSchema,
  RosterSchema,
  type SensorCount,
  SessionInfoSchema,
  SettingSchema,
  StandingSchema,
} from "../../gen/carom/v1/state_pb.js";
import { type EventCursor, type Frame, Streams, type ViewSchema } from "../../gen/carom/v1/streams_pb.js";
import { ColliderTracks, type MovingCollider } from "../replica/collider-tracks.js";
import type { ParticleState } from "../replica/path.js";
import { Replica } from "../replica/replica.js";
import type { Connection } from "../rpc/connection.js";
import { CaromError, Code } from "../rpc/error.js";
import { EventEmitter } from "./event-emitter.js";
import { FrameAssembler, type AssembledFrame } from "./frame-assembler.js";
import { paceOf, PlaybackClock, PAUSED_PACE } from "./playback-clock.js";
import { SampleWindow } from "./sample-window.js";
import { type InputSource, timeOfPing, Uplink } from "./uplink.js";

// The delay between reconnection attempts doubles from the minimum to the maximum.
const MIN_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 1000;
// The connection counts as lost once a running session sends nothing for this long plus a few frames. The
// timeout doubles each time, since the cause may be a slow tick, which reconnecting does not help.
const MIN_IDLE_TIMEOUT_MS = 3000;
const MAX_IDLE_TIMEOUT_MS = 24_000;
const IDLE_TIMEOUT_FRAMES = 3;
// A session at rest sends a frame at least this often.
const RESTING_FRAME_MS = 5000;
// A paused session is asked whether it is still there after this long.
const PROBE_INTERVAL_MS = 5000;
// After this many frames on one stream, the idle timeout returns to its minimum.
const FRAMES_TO_RESET_TIMEOUT = 300;
const DEFAULT_WINDOW = 16;

// Failures of the link or a proxy, as opposed to an answer from the server.
const TRANSIENT = [Code.Unavailable, Code.DeadlineExceeded, Code.Internal, Code.Unknown];

export interface FollowOptions {
  /** The most frames a second. Default: one for every tick. */
  maxRate?: number;
  /** Which events to receive; none without it. */
  events?: MessageInitShape<typeof EventFilterSchema>;
  /** The most events in one frame. Default: the server's limit. */
  maxEvents?: number;
  /** Which particles to receive; all without it. */
  view?: MessageInitShape<typeof ViewSchema>;
  /** A ticket's key. The stream then holds that ticket's place in the session. */
  key?: string;
  /** With `key`: the lobby may move the place to another match, and the follower then goes on there. */
  movable?: boolean;
  /** Lets the session rest while nothing moves. Frames, and so the tick, then come only every few seconds. */
  quietAtRest?: boolean;
  /** Another follower's `cursor`, from which events go on. */
  resume?: EventCursor;
  /**
   * How many messages may be on their way. It should cover two round trips. Default: 16, and 64 for a player.
   */
  window?: number;
  /** Keeps trying while the session does not exist, instead of ending. */
  waitForSession?: boolean;
}

/** "ended" (the session is deleted or the follower closed) and "refused" (by the server) are final. */
export type FollowState = "connecting" | "live" | "reconnecting" | "ended" | "refused";

/** What to draw. The replica has the particles at this tick. */
export interface Instant {
  epoch: bigint;
  /** Has a fraction between two ticks. */
  tick: number;
  /** The colliders that move or have moved. */
  colliders: MovingCollider[];
  /**
   * From a player that predicts the physics: every particle, at the instant of `colliders`. Draw these, not
   * the replica's. Their `row` is their place in this list.
   */
  forecast?: ParticleState[];
  /** The tick that `forecast` and `colliders` show, if there is a forecast. */
  forecastTick?: number;
}

interface FollowTopics {
  /** The state or the error has changed. */
  state: [state: FollowState];
  /** A whole frame has been applied. */
  frame: [frame: Frame];
  /** An event is emitted a little before the display reaches its time. */
  event: [event: Event];
  /** A scheduled batch was not applied. */
  failedBatch: [batch: FailedBatch];
  /** The lobby has moved the place. The next frame is of the new ticket's session. */
  moved: [ticket: Ticket];
}

/** Follows a session's live stream. It returns credits and reconnects by itself until it is closed. */
export class Follower extends EventEmitter<FollowTopics> {
  state: FollowState = "connecting";
  /** Why the stream is not live, once an attempt has failed. */
  error?: CaromError;

  readonly replica = new Replica();
  colliders = new ColliderTracks(60);
  /** The latest SessionInfo, with the epoch, tick and particle count of the latest frame. */
  info = create(SessionInfoSchema);
  // Each of these six is empty until the first frame, and stays the same object until it changes.
  setting = create(SettingSchema);
  groups: readonly string[] = [];
  sensors: ReadonlyMap<number, SensorCount> = new Map();
  standing = create(StandingSchema);
  metadata = create(MetadataSchema);
  roster = create(RosterSchema);
  /** The position after the last event received, for the option `resume`. */
  cursor?: EventCursor;

  /** Statistics. All but lagMs and roundTripMs are running totals: take differences for rates. */
  readonly figures = {
    frames: 0,
    keyframes: 0,
    bytes: 0,
    keyframeBytes: 0,
    /** Paths and removals. */
    updates: 0,
    eventsDropped: 0,
    /** Reconnections at which an unknown number of events went missing. */
    eventGaps: 0,
    reconnects: 0,
    /** Scheduled batches that were not applied, with those that the server has only counted. */
    failedBatches: 0,
    /** From the end of the latest tick until the replica had it. It compares the two machines' clocks. */
    lagMs: 0,
    /** The median of recent round trips. Zero until one has been measured. */
    roundTripMs: 0,
  };

  readonly #roundTrips = new SampleWindow<number>();
  #pace = PAUSED_PACE;
  #clock = new PlaybackClock(0, PAUSED_PACE, 0);
  #backoffMs = MIN_BACKOFF_MS;
  #idleTimeoutMs = MIN_IDLE_TIMEOUT_MS;
  #uplink?: Uplink;
  #session: string;
  #key?: string;
  // Ends the stream, or the backoff before the next.
  #interrupt = () => {};
  // Ends the stream, if there is one, and opens the next at once.
  #restart = () => {};

  constructor(
    private readonly connection: Connection,
    session: string,
    private options: FollowOptions = {},
    private readonly inputSource?: InputSource,
  ) {
    super();
    this.#session = session;
    this.#key = options.key;
    this.cursor = options.resume;
    void this.#run();
  }

  /** Changes only with the option `movable`. */
  get session(): string {
    return this.#session;
  }

  get finished(): boolean {
    return this.state === "ended" || this.state === "refused";
  }

  /**
   * Call it once for each picture. It runs a frame or two behind the stream, so that motion is smooth and
   * balls are seen to touch what they hit, and it comes to rest on the tick of a paused session.
   */
  display(nowMs = performance.now()): Instant {
    const tick = Math.max(this.#clock.advance(nowMs), this.replica.earliestTick);
    return { epoch: this.replica.epoch, tick, colliders: this.colliders.sample(tick) };
  }

  /** Resolves once the condition holds, now or after a frame. Rejects if the stream finishes first. */
  until(condition: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (condition()) resolve();
        else if (this.finished)
          reject(this.error ?? new CaromError(Code.Cancelled, "the follower is closed"));
        else return;
        for (const stop of stops) stop();
      };
      const stops = [this.on("frame", check), this.on("state", check)];
      check();
    });
  }

  /** Ends the stream: the state becomes "ended", with no error. A seat is held for the grace period. */
  close(): void {
    if (this.finished) return;
    this.#interrupt();
    this.#setState("ended");
  }

  /** Asks for other events from now on. That takes a new stream, and so a keyframe. */
  changeEvents({ events, maxEvents }: Pick<FollowOptions, "events" | "maxEvents">): void {
    this.options = { ...this.options, events, maxEvents };
    this.cursor = undefined; // A cursor goes on under its own filter.
    this.#restart();
  }

  /** Sends whatever the input source has ready. */
  wake(): void {
    this.#uplink?.flush();
  }

  async #run(): Promise<void> {
    while (!this.finished) {
      const end = await this.#followOnce().catch((error: unknown) =>
        error instanceof CaromError ? error : new CaromError(Code.InvalidArgument, String(error)),
      );
      this.#uplink?.close();
      this.inputSource?.onDisconnect();
      if (end === undefined) continue;
      if (!this.finished) this.#setState(this.#stateAfter(end), end);
      if (this.finished) return;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, this.#backoffMs);
        this.#interrupt = () => clearTimeout(timer);
      });
      this.#backoffMs = Math.min(2 * this.#backoffMs, MAX_BACKOFF_MS);
    }
  }

  // Returns or throws why the stream ended. Returns undefined if the next is to open at once.
  async #followOnce(): Promise<CaromError | undefined> {
    const { maxRate, events, maxEvents, view, movable, quietAtRest } = this.options;
    const [session, key] = [this.#session, this.#key];
    const credits = Math.max(this.options.window ?? DEFAULT_WINDOW, 1);
    const exact = this.inputSource?.takeExact(true);
    const request = { session, maxRate, events, maxEvents, view, key, movable, quietAtRest, credits, exact };
    const assembler = new FrameAssembler();
    let frames = 0;
    const onMessage = (message: Frame, bytes: number) => {
      if (message.moved) return this.#moveTo(message.moved);
      const assembled = assembler.add(message, bytes);
      if (assembled) this.#applyFrame(assembled, frames++ === 0);
      if (frames === FRAMES_TO_RESET_TIMEOUT) this.#idleTimeoutMs = MIN_IDLE_TIMEOUT_MS;
      uplink.onMessage();
      const { paused, resting, frameMs } = this.#pace;
      const graceMs = IDLE_TIMEOUT_FRAMES * frameMs + (resting ? RESTING_FRAME_MS : 0);
      if (frames === 0) uplink.setIdleTimeout(MAX_IDLE_TIMEOUT_MS, giveUp);
      else if (paused) uplink.setIdleTimeout(PROBE_INTERVAL_MS, probe);
      else uplink.setIdleTimeout(this.#idleTimeoutMs + graceMs, giveUp);
    };
    const giveUp = () => {
      // A socket that is still opening has a time limit of its own.
      if (!call.sent) return;
      this.#idleTimeoutMs = Math.min(2 * this.#idleTimeoutMs, MAX_IDLE_TIMEOUT_MS);
      this.connection.abandon();
    };
    // A paused session sends nothing, and a page cannot send WebSocket pings. Any answer to a call will do.
    const probe = () => {
      uplink.setIdleTimeout(this.#idleTimeoutMs, giveUp);
      const onAnswer = () => this.#pace.paused && uplink.setIdleTimeout(PROBE_INTERVAL_MS, probe);
      const { done } = this.connection.open(Sessions.method.getSession, { session: this.session }, () => {});
      done.then(onAnswer, onAnswer);
    };
    const call = this.connection.open(Streams.method.follow, { ...request, resume: this.cursor }, onMessage);
    const uplink = (this.#uplink = new Uplink((more) => call.send(more), credits, this.inputSource));
    // A large session's first keyframe is slow, so a new spectator gets no timeout for it.
    if (this.figures.frames > 0 || key) uplink.setIdleTimeout(this.#idleTimeoutMs, giveUp);
    this.#interrupt = () => call.cancel();
    let restarts = false;
    this.#restart = () => {
      restarts = true;
      call.cancel();
    };
    const stopRenewing = this.connection.onRenewal(() => call.send({ token: this.connection.token }));
    try {
      await call.done;
    } catch (error) {
      if (restarts) return undefined;
      throw error;
    } finally {
      stopRenewing();
    }
    return new CaromError(Code.Unavailable, `the server at ${this.connection.url} closed the stream`);
  }

  #moveTo(ticket: Ticket): void {
    this.#session = ticket.session;
    this.#key = ticket.key;
    this.cursor = undefined;
    this.#restart();
    this.#setState("connecting");
    this.emit("moved", ticket);
  }

  #stateAfter({ code }: CaromError): FollowState {
    const hasBeenLive = this.figures.frames > 0;
    const missing = code === Code.NotFound;
    // The broken stream may count against a quota until the server notices that it is gone.
    const overQuota = code === Code.ResourceExhausted && hasBeenLive;
    if (TRANSIENT.includes(code) || overQuota || (missing && this.options.waitForSession)) {
      return hasBeenLive ? "reconnecting" : "connecting";
    }
    return (missing && hasBeenLive) || code === Code.Cancelled ? "ended" : "refused";
  }

  #setState(state: FollowState, error?: CaromError): void {
    if (state === this.state && error?.message === this.error?.message) return;
    this.state = state;
    this.error = error;
    this.emit("state", state);
  }

  #applyFrame(assembled: AssembledFrame, isFirst: boolean): void {
    const { frame } = assembled;
    const now = performance.now();
    const advanced = !frame.keyframe && frame.tick > this.info.tick;
    this.replica.apply(frame, assembled.changes);
    this.#applySessionState(frame, isFirst);
    this.#updateFigures(assembled, advanced, now);

    const tick = this.replica.latestTick;
    this.#pace = paceOf(this.info, this.options.maxRate);
    if (frame.keyframe) this.#clock = new PlaybackClock(tick, this.#pace, now);
    else this.#clock.observe(tick, this.#pace, now);
    this.#backoffMs = MIN_BACKOFF_MS;
    if (this.state === "reconnecting") this.figures.reconnects++;
    this.inputSource?.onFrame(frame, this.#pace, now);

    // A listener may have closed the follower.
    if (!this.finished) this.#setState("live");
    for (const event of frame.events) this.emit("event", event);
    for (const batch of frame.failedBatches) this.emit("failedBatch", batch);
    this.emit("frame", frame);
  }

  #applySessionState(frame: Frame, isFirst: boolean): void {
    const { epoch, tick, keyframe, setting, sensors } = frame;
    this.info = {
      ...(frame.info ?? this.info),
      epoch,
      tick,
      particleCount: BigInt(this.replica.particleCount),
    };
    if (keyframe) this.colliders = new ColliderTracks(this.replica.tickRate);
    this.colliders.apply(Number(tick), setting, frame.motions);
    if (setting || sensors.length > 0) {
      const changed = sensors.map((count) => [count.id, count] as const);
      this.sensors = new Map([...(setting ? [] : this.sensors), ...changed]);
    }
    this.setting = setting ?? this.setting;
    if (isFirst || frame.groups.length > 0) this.groups = frame.groups;
    this.standing = frame.standing ?? (isFirst ? create(StandingSchema) : this.standing);
    this.metadata = frame.metadata ?? (isFirst ? create(MetadataSchema) : this.metadata);
    this.roster = frame.roster ?? (isFirst ? create(RosterSchema) : this.roster);
    this.cursor = frame.cursor ?? this.cursor;
  }

  #updateFigures({ frame, changes, bytes }: AssembledFrame, advanced: boolean, nowMs: number): void {
    const { figures } = this;
    figures.frames++;
    figures.bytes += bytes;
    figures.updates += changes.count;
    figures.eventsDropped += Number(frame.eventsDropped);
    figures.failedBatches += Number(frame.failedBatchCount);
    if (frame.eventsGap) figures.eventGaps++;
    if (frame.keyframe) {
      figures.keyframes++;
      figures.keyframeBytes += bytes;
    }
    if (advanced && frame.completedUnixMicros) {
      figures.lagMs = Date.now() - Number(frame.completedUnixMicros) / 1000;
    }
    if (frame.pong) {
      this.#roundTrips.add(Math.max(nowMs - timeOfPing(frame.pong.ping) - 1000 * frame.pong.held, 0));
      figures.roundTripMs = this.#roundTrips.quantile(0.5, (ms) => ms);
    }
  }
}
