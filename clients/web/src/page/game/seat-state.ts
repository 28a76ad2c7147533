// Whether this tab watches a session or has a seat in it. A seat's ticket survives a reload.
import {
  CaromError,
  Code,
  type Connection,
  type Event,
  Event_Type,
  type FailedBatch,
  Follower,
  Lobby,
  Player,
  type Ticket,
} from "../../lib/index.js";
import { sleep } from "../browser/sleep.js";
import { reasonOf, sentence } from "../text/errors.js";
import type { Tickets } from "./tickets.js";

const LEAVE_RETRY_MILLISECONDS = 1000;

const { IMPACT, ENTER, EXIT, PINCH, JOINED, DROPPED, RETURNED, LEFT } = Event_Type;
const FOLLOW_OPTIONS = {
  events: { types: [IMPACT, PINCH, JOINED, DROPPED, RETURNED, LEFT] },
  maxEvents: 4,
  maxRate: 120,
  quietAtRest: true,
};
// A scene's sounds need more. A watcher asks for these once it sees any; a player asks at once, since the
// others would see a change of stream as a dropped connection.
const EVENTS_FOR_SOUNDS = { events: { types: [...FOLLOW_OPTIONS.events.types, ENTER, EXIT] }, maxEvents: 48 };

export interface SeatStateListener {
  /** The user has taken or left a seat, so `source` has been replaced. */
  onSource(): void;
  /** Something has changed other than the particles. */
  onChange(): void;
  onEvent(event: Event): void;
  onFailedBatch(batch: FailedBatch): void;
  /** The server has refused an input, for the reason in this sentence. */
  onInputRejected(reason: string): void;
  /** The lobby has given the player a seat in another match. */
  onMoved(ticket: Ticket): void;
}

const isOutage = (error: unknown) =>
  error instanceof CaromError && [Code.Unavailable, Code.Unknown, Code.DeadlineExceeded].includes(error.code);

function whySeatIsLost({ code, message }: CaromError): string {
  return code === Code.FailedPrecondition ? "Your seat was given up while you were away." : reasonOf(message);
}

export class SeatState {
  source: Follower | Player;
  /** Why the seat is gone, if the user did not give it up. */
  lostBecause: string | undefined;
  /** Once the token has expired: when the server gives the seat up, in milliseconds since 1970. */
  heldUntil: number | undefined;

  constructor(
    private readonly connection: Connection,
    readonly session: string,
    readonly tickets: Tickets,
    private readonly listener: SeatStateListener,
  ) {
    this.source = this.#openSource(tickets.ofTab(session));
    if (this.player) return;
    // If the search fails, the stream says why.
    tickets
      .findHeld((name) => name === session)
      .then(
        (held) => held && !this.player && this.sit(held),
        () => {},
      );
  }

  get player(): Player | undefined {
    return this.source instanceof Player ? this.source : undefined;
  }

  get follower(): Follower {
    return this.source instanceof Player ? this.source.follower : this.source;
  }

  /** With an empty `seat`, it takes the first that is free. */
  async join(name: string, seat: string): Promise<void> {
    this.sit(await this.connection.call(Lobby.method.join, { session: this.session, name, seat }));
  }

  /** Plays the ticket's seat, which another tab thereby loses. */
  sit(ticket: Ticket): void {
    this.tickets.keep(ticket);
    this.lostBecause = undefined;
    this.#switchSource(ticket);
  }

  /** Agrees to start now, or to play again. */
  async ready(): Promise<void> {
    if (this.player) await this.connection.ready(this.player.ticket);
  }

  /** Gives the seat up at once. Resolves when the server has heard of it, however long an outage lasts. */
  async leave(): Promise<void> {
    const ticket = this.player?.ticket;
    if (ticket === undefined) return;
    // Send Leave before the stream closes, or the others would first see this player drop out.
    const left = this.#tellOfLeaving(ticket);
    this.tickets.forget(ticket);
    this.#switchSource(undefined);
    await left;
  }

  async #tellOfLeaving(ticket: Ticket): Promise<void> {
    // After any other failure the seat is gone already, or goes with the grace.
    while (await this.connection.leave(ticket).then(() => false, isOutage))
      await sleep(LEAVE_RETRY_MILLISECONDS);
  }

  #switchSource(ticket: Ticket | undefined): void {
    const before = this.source;
    this.source = this.#openSource(ticket);
    before.close();
    this.listener.onSource();
  }

  #openSource(ticket: Ticket | undefined): Follower | Player {
    if (ticket === undefined) {
      const watcher = new Follower(this.connection, this.session, {
        ...FOLLOW_OPTIONS,
        waitForSession: true,
      });
      const stop = watcher.on("frame", ({ setting }) => {
        if (!setting?.looks?.sounds.length) return;
        stop();
        watcher.changeEvents(EVENTS_FOR_SOUNDS);
      });
      return this.#listenTo(watcher);
    }
    const options = { ...FOLLOW_OPTIONS, ...EVENTS_FOR_SOUNDS, movable: true };
    const player = new Player(this.connection, ticket, options);
    player.follower.on("state", () => this.#checkSeat(player));
    player.follower.on("moved", (moved) => {
      // The other match's page takes over. If this one held the seat meanwhile, play would start without it.
      player.close();
      this.tickets.forget(ticket);
      this.listener.onMoved(moved);
    });
    player.on("ack", ({ error, reason }) => {
      if (error !== "") this.listener.onInputRejected(reason ? sentence(reason) : reasonOf(error));
    });
    this.#listenTo(player.follower);
    return player;
  }

  #listenTo(follower: Follower): Follower {
    follower.on("state", () => this.listener.onChange());
    follower.on("event", (event) => this.listener.onEvent(event));
    follower.on("failedBatch", (batch) => this.listener.onFailedBatch(batch));
    follower.on("frame", ({ info, setting, standing, roster, metadata }) => {
      if (info ?? setting ?? standing ?? roster ?? metadata) this.listener.onChange();
    });
    return follower;
  }

  #checkSeat({ follower: { finished, error, figures }, ticket }: Player): void {
    if (!finished || error === undefined) return;
    // With an expired token the ticket is kept, since a new token may come within the seat's grace.
    if (error.code === Code.Unauthenticated) {
      if (figures.frames > 0) this.heldUntil = Date.now() + 1000 * ticket.grace;
      return;
    }
    this.lostBecause = error.code === Code.NotFound ? undefined : whySeatIsLost(error);
    if (error.code === Code.Aborted) this.tickets.dropFromTab(ticket);
    else this.tickets.forget(ticket);
    this.#switchSource(undefined);
  }
}
