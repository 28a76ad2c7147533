// Finds a seat in a match of one game, and goes to that match's page.
import { CaromError, Code, Lobby, type Ticket } from "../../lib/index.js";
import type { Server } from "../access/server.js";
import { covers } from "../access/token.js";
import { sessionLink } from "../browser/address.js";
import { reasonOf } from "../text/errors.js";
import type { Tickets } from "./tickets.js";

/** The game of which a session is a match, if it is one. */
export function gameOf(session: string): string | undefined {
  return session.includes("~") ? session.slice(0, session.indexOf("~")) : undefined;
}

export class Matchmaker {
  readonly game: string;

  /** `session` is the page's: the game, or one of its matches. */
  constructor(
    private readonly server: Server,
    private readonly tickets: Tickets,
    private readonly session: string,
  ) {
    this.game = gameOf(session) ?? session;
  }

  /** A token may be for a single match. */
  get maySeeGame(): boolean {
    return covers(this.server.claims, this.game);
  }

  get mayPlay(): boolean {
    return this.maySeeGame && !this.server.denialReason("player");
  }

  heldSeat(options = { unlisted: true }): Promise<Ticket | undefined> {
    return this.tickets.findHeld(
      (session) => gameOf(session) === this.game && session !== this.session,
      options,
    );
  }

  /** Goes back to any held seat in a public match. Someone who gives another name is another person. */
  async find(name: string): Promise<void> {
    const held = await this.heldSeat({ unlisted: false });
    const isOwn = held && (name === "" || name === held.member?.name);
    this.enter(isOwn ? held : await this.#join(name, false));
  }

  async startPrivate(name: string): Promise<void> {
    this.enter(await this.#join(name, true));
  }

  /** The match's page finds the ticket. Back leads from there to the game, not to an earlier match. */
  enter(ticket: Ticket): void {
    this.tickets.keep(ticket);
    location[this.session === this.game ? "assign" : "replace"](sessionLink(ticket.session));
  }

  async #join(name: string, unlisted: boolean): Promise<Ticket> {
    try {
      return await this.server.connection.call(Lobby.method.joinOrCreate, {
        session: this.game,
        name,
        unlisted,
      });
    } catch (cause) {
      if (!(cause instanceof CaromError)) throw cause;
      if (cause.code === Code.NotFound)
        throw new Error(`“${this.game}” is no longer on this server.`, { cause });
      if (cause.code !== Code.ResourceExhausted) throw cause;
      throw new Error(`${reasonOf(cause)} Try again in a little while.`, { cause });
    }
  }
}
