// The page that lists the sessions.
import { CaromError, Code, type SessionInfo } from "../lib/index.js";
import type { Server } from "./access/server.js";
import { shareButton } from "./access/share.js";
import { sleep } from "./browser/sleep.js";
import { SessionImporter } from "./controls/session-importer.js";
import { confirmDeletion } from "./list/delete-dialog.js";
import { Gallery } from "./list/gallery.js";
import { labelsOf, Tile } from "./list/tile.js";
import { Notice } from "./notice.js";
import { countOf } from "./text/numbers.js";
import { type PageStatus, CONNECTING, unreachable } from "./text/status.js";
import { button, element, setText, textField } from "./widgets/dom.js";
import { Toasts } from "./widgets/toasts.js";

const POLL_MILLISECONDS = 1000;
// A list that takes longer is shown as out of date. It is still awaited, since the link may only be slow.
const OVERDUE_MILLISECONDS = 3000;
const GIVE_UP_MILLISECONDS = 30_000;
const MAX_TILES = 120; // A server may have thousands of matches.
const MIN_TILES_FOR_FILTER = 7;

function emptyState(server: Server, importer: SessionImporter): HTMLElement {
  const only = server.claims?.session ?? "*";
  const title = element("h2", {}, only === "*" ? "No sessions yet" : `“${only}” is not running`);
  if (server.denialReason("admin")) {
    const wait = element("p", {}, "A session appears here as soon as someone starts it.");
    return element("section", { class: "empty", hidden: "" }, title, wait);
  }
  const advice = "Start one below, or drop your own scene on this page. Any mesh gets showered with balls.";
  return element(
    "section",
    { class: "empty brief", hidden: "" },
    element("div", {}, title, element("p", {}, advice)),
    importer.button({}, "Choose files"),
  );
}

export class ListPage {
  readonly root: HTMLElement;
  readonly #notice = new Notice();
  readonly #count = element("h2", { "aria-live": "polite" });
  readonly #filter = textField({
    "aria-label": "Filter",
    placeholder: "Filter by name or label",
    hidden: "",
  });
  readonly #head = element("div", { class: "list-head", hidden: "" }, this.#count, this.#filter);
  readonly #list = element("ul", { class: "tiles" });
  readonly #actions: HTMLElement;
  readonly #empty: HTMLElement;
  readonly #gallery: Gallery | undefined;
  #tiles = new Map<string, Tile>();
  #sessions: SessionInfo[] | undefined;
  #problem: PageStatus | undefined = CONNECTING;

  constructor(private readonly server: Server) {
    const toasts = new Toasts();
    const importer = new SessionImporter(server, toasts);
    this.#empty = emptyState(server, importer);
    this.#actions = element("div", { class: "row" }, shareButton(server));
    const main = element("main", {}, this.#notice.root, this.#head, this.#list, this.#empty, toasts.root);
    if (!server.denialReason("admin")) {
      const { root } = (this.#gallery = new Gallery(server, toasts));
      this.#actions.append(importer.button({}, "New session"));
      this.#head.append(button({ class: "to-gallery" }, () => root.scrollIntoView(), "Examples"));
      main.append(root);
    }
    const logo = element("img", { src: "icon.svg", alt: "", width: "36", height: "36" });
    this.root = element(
      "div",
      { class: "sessions" },
      element("header", {}, element("h1", { class: "brand" }, logo, "Carom"), this.#actions),
      main,
      element("footer", { class: "hint" }, element("a", { href: "licences.txt" }, "Licences")),
    );
    this.#filter.addEventListener("input", () => this.#render());
    document.addEventListener("visibilitychange", () => void this.#refresh());
    this.#render();
    void this.#poll();
  }

  async #poll(): Promise<void> {
    for (;;) {
      await this.#refresh();
      await sleep(POLL_MILLISECONDS);
    }
  }

  async #refresh(): Promise<void> {
    // A token that has been refused once would only be refused again.
    if (document.hidden || this.#problem?.actions?.includes("token")) return;
    const { connection } = this.server;
    const timers = [
      setTimeout(() => this.#onOverdue(), OVERDUE_MILLISECONDS),
      setTimeout(() => connection.abandon(), GIVE_UP_MILLISECONDS),
    ];
    try {
      this.#sessions = await connection.listSessions();
      this.#problem = undefined;
    } catch (error) {
      if (!(error instanceof CaromError)) throw error;
      this.#problem = this.server.explain(error, this.#sessions !== undefined);
      if (error.code === Code.Unauthenticated) this.#sessions = undefined;
    } finally {
      timers.forEach(clearTimeout);
    }
    this.#render();
  }

  #onOverdue(): void {
    if (this.#problem !== undefined && this.#problem !== CONNECTING) return;
    this.#problem = unreachable("the server does not answer", this.#sessions !== undefined);
    this.#render();
  }

  #render(): void {
    const sessions = this.#sessions ?? [];
    const wanted = this.#filter.value.trim().toLowerCase();
    const shown = sessions
      .filter((info) => [info.name, ...labelsOf(info)].some((text) => text.toLowerCase().includes(wanted)))
      .slice(0, MAX_TILES);
    this.#notice.show(this.#problem, sessions.length === 0);
    this.#actions.hidden = this.#sessions === undefined;
    this.#empty.hidden = sessions.length > 0 || this.#problem !== undefined;
    this.#head.hidden = this.#list.hidden = sessions.length === 0;
    this.#list.classList.toggle("stale", this.#problem !== undefined);
    this.#filter.hidden = sessions.length < MIN_TILES_FOR_FILTER && wanted === "";
    const part = shown.length < sessions.length ? `${shown.length} of ` : "";
    setText(this.#count, part + countOf(sessions.length, "session"));
    this.#showTiles(shown);
    // A token for one session can start no second.
    const hasRoom = (this.server.claims?.session ?? "*") === "*" || sessions.length === 0;
    this.#gallery?.show(hasRoom && this.#sessions !== undefined, this.#problem === undefined);
  }

  #makeTile(name: string): Tile {
    if (this.server.denialReason("admin")) return new Tile(name);
    return new Tile(name, (info) =>
      confirmDeletion(this.server.connection, info, () => void this.#refresh()),
    );
  }

  #showTiles(sessions: SessionInfo[]): void {
    const tiles = new Map(sessions.map(({ name }) => [name, this.#tiles.get(name) ?? this.#makeTile(name)]));
    for (const [name, tile] of this.#tiles) if (!tiles.has(name)) tile.root.remove();
    [...tiles.values()].forEach((tile, i) => {
      tile.show(sessions[i], {
        isCurrent: this.#problem === undefined,
        mayPlay: !this.server.denialReason("player"),
      });
      if (!tile.root.parentNode) this.#list.insertBefore(tile.root, this.#list.children.item(i));
    });
    this.#tiles = tiles;
  }
}
