// What a game's page offers: a match to play, a private one for friends, and matches to watch.
import type { SessionInfo, Ticket } from "../../lib/index.js";
import type { Server } from "../access/server.js";
import { sessionLink } from "../browser/address.js";
import { reasonOf } from "../text/errors.js";
import { countOf } from "../text/numbers.js";
import { button, element, form, memoizedRender, setText } from "../widgets/dom.js";
import { gameOf, type Matchmaker } from "./matchmaker.js";
import { NameField } from "./name-field.js";

// Seats fill and empty within a match, which WatchSessions does not report.
const POLL_MILLISECONDS = 1000;
const MAX_MATCHES = 20;

interface MatchRow {
  readonly session: string;
  readonly summary: string;
}

function rowOf({ name, seatsTaken, waiting, unlisted }: SessionInfo): MatchRow {
  const facts = [
    countOf(seatsTaken, "player"),
    waiting ? "waiting" : "playing",
    ...(unlisted ? ["private"] : []),
  ];
  return { session: name, summary: facts.join(" · ") };
}

function drawMatches(rows: MatchRow[]): HTMLElement[] {
  if (rows.length === 0) return [element("li", { class: "hint" }, "Nobody is playing just now.")];
  return rows.map(({ session, summary }) => {
    const name = element("span", { class: "name" }, `Watch ${session.slice(session.indexOf("~") + 1)}`);
    const link = { class: "button", href: sessionLink(session) };
    return element("li", {}, element("a", link, name, element("span", { class: "hint" }, summary)));
  });
}

export class GameLobby {
  readonly root = element("section", { class: "lobby", "aria-label": "Play or watch", hidden: "" });
  readonly #title = element("h2", { class: "name" });
  readonly #name: NameField;
  readonly #back = button({ class: "primary", hidden: "" }, () => this.#goBack(), "Back to your match");
  readonly #find = element("button", { class: "primary" }, "Find a match");
  readonly #error = element("p", { class: "error", role: "alert" });
  readonly #fields = element("fieldset", { class: "stack" });
  readonly #matches = element("ul", { class: "matches", "aria-label": "Matches" });
  readonly #showMatches = memoizedRender(this.#matches, drawMatches);
  #held: Ticket | undefined;
  #nextPoll = 0;

  constructor(
    private readonly server: Server,
    private readonly matchmaker: Matchmaker,
  ) {
    this.#name = new NameField(server.claims);
    const find = () => void this.#attempt((name) => matchmaker.find(name));
    const startPrivate = () => void this.#attempt((name) => matchmaker.startPrivate(name));
    const buttons = element("div", { class: "row" }, this.#find, button({}, startPrivate, "Private match"));
    this.#fields.append(this.#back, this.#name.root, buttons, this.#error);
    const play = matchmaker.mayPlay
      ? form({}, find, this.#fields)
      : element("p", { class: "hint" }, "Your token is only to watch. Playing takes a player’s.");
    this.root.append(this.#title, play, this.#matches);
  }

  /** Without a `title`, the lobby is hidden. */
  show(title: string | undefined): void {
    this.root.hidden = title === undefined;
    setText(this.#title, title ?? "");
    if (title === undefined || performance.now() < this.#nextPoll) return;
    this.#nextPoll = Infinity;
    // If a call fails, the page's stream says why.
    void this.#poll()
      .catch(() => {})
      .finally(() => (this.#nextPoll = performance.now() + POLL_MILLISECONDS));
  }

  async #poll(): Promise<void> {
    const sessions = await this.server.connection.listSessions();
    const matches = sessions
      .filter(({ name, seatsTaken }) => gameOf(name) === this.matchmaker.game && seatsTaken > 0)
      .sort((a, b) => Number(a.waiting) - Number(b.waiting));
    this.#showMatches(matches.slice(0, MAX_MATCHES).map(rowOf));
    this.#held = await this.matchmaker.heldSeat();
    this.#back.hidden = this.#held === undefined;
    this.#find.classList.toggle("primary", this.#held === undefined);
  }

  #goBack(): void {
    if (this.#held) this.matchmaker.enter(this.#held);
  }

  // On success the page is about to be left, so the fields stay disabled.
  async #attempt(join: (name: string) => Promise<void>): Promise<void> {
    this.#fields.disabled = true;
    try {
      await join(this.#name.take());
    } catch (error) {
      setText(this.#error, reasonOf(error));
      this.#fields.disabled = false;
    }
  }
}
