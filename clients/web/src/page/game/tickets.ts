// The tickets to seats that this browser has been given.
//
// A tab keeps its own, so two people can play from two tabs. Every tab also sees the browser's latest ones,
// so a seat can be taken back from a new tab. The server's roster tells whether a tab is still playing it.
import { fromJsonString, toJsonString } from "@bufbuild/protobuf";
import { CaromError, Code, type Member, Sessions, type Ticket, TicketSchema } from "../../lib/index.js";
import type { Server } from "../access/server.js";
import { BrowserStorageItem, TabStorageItem } from "../browser/tab-storage.js";

const MAX_TICKETS = 8;

const inTab = (session: string) => new TabStorageItem(`ticket ${session}`);
const serialize = (ticket: Ticket) => toJsonString(TicketSchema, ticket);

function parse(text: string | undefined): Ticket | undefined {
  try {
    return text ? fromJsonString(TicketSchema, text, { ignoreUnknownFields: true }) : undefined;
  } catch {
    return undefined;
  }
}

/** The member who has the ticket's place, unless that has been given up. */
function holderOf({ member }: Ticket, members: readonly Member[]): Member | undefined {
  return members.find(({ id, name }) => id === member?.id && name === member.name);
}

export class Tickets {
  // One ticket to a line, the latest first. Each token's subject has a list of its own.
  readonly #inBrowser: BrowserStorageItem;

  constructor(private readonly server: Server) {
    this.#inBrowser = new BrowserStorageItem(`tickets ${JSON.stringify(server.claims?.sub ?? "")}`);
  }

  ofTab(session: string): Ticket | undefined {
    return parse(inTab(session).get());
  }

  /** The ticket that any tab was given for this member's seat. */
  ofMember(session: string, member: Member): Ticket | undefined {
    return this.#all().find((ticket) => ticket.session === session && holderOf(ticket, [member]));
  }

  keep(ticket: Ticket): void {
    inTab(ticket.session).set(serialize(ticket));
    this.#store([ticket, ...this.#allBut(ticket)]);
  }

  /** For a seat that another tab may have taken over. */
  dropFromTab({ session }: Ticket): void {
    inTab(session).remove();
  }

  forget(ticket: Ticket): void {
    if (this.ofTab(ticket.session)?.key === ticket.key) this.dropFromTab(ticket);
    this.#store(this.#allBut(ticket));
  }

  /** A seat in one of those sessions that the server still holds, and that no other tab is playing. */
  async findHeld(
    isWanted: (session: string) => boolean,
    { unlisted = true } = {},
  ): Promise<Ticket | undefined> {
    const isOwn = (ticket: Ticket) => this.ofTab(ticket.session)?.key === ticket.key;
    const tickets = this.#all().filter(({ session }) => isWanted(session));
    for (const ticket of [...tickets.filter(isOwn), ...tickets.filter((each) => !isOwn(each))]) {
      const session = await this.#describe(ticket.session);
      const holder = holderOf(ticket, session?.members ?? []);
      if (holder === undefined) this.forget(ticket);
      else if (session?.info?.unlisted && !unlisted) continue;
      else if (isOwn(ticket) || !holder.connected) return ticket;
    }
    return undefined;
  }

  async #describe(session: string) {
    try {
      return await this.server.connection.call(Sessions.method.getSession, { session });
    } catch (error) {
      if (error instanceof CaromError && error.code === Code.NotFound) return undefined;
      throw error;
    }
  }

  #all(): Ticket[] {
    if (this.server.denialReason("player")) return [];
    return (this.#inBrowser.get() ?? "").split("\n").flatMap((line) => parse(line) ?? []);
  }

  #allBut({ key }: Ticket): Ticket[] {
    return this.#all().filter((ticket) => ticket.key !== key);
  }

  #store(tickets: Ticket[]): void {
    this.#inBrowser.set(tickets.slice(0, MAX_TICKETS).map(serialize).join("\n"));
  }
}
