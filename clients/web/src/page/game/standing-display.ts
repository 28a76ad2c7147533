// The status line and the card, which a scene's script writes. Both are users' text.
import { element, memoizedRender, setText } from "../widgets/dom.js";
import type { Game } from "./score.js";

const ROOM_FOR_CARD = "(min-width: 64rem) and (min-height: 32rem)";

function drawCard([heading, ...rows]: string[][]): HTMLElement[] {
  if (heading === undefined) return [];
  const row = (tag: "th" | "td", cells: string[]) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return [element("table", {}, element("thead", {}, row("th", heading)), body)];
}

export class StandingDisplay {
  readonly #text = element("p", { role: "status", "aria-label": "Status" });
  readonly line = element("div", { class: "status-line", hidden: "" }, this.#text);
  readonly #table = element("div", { class: "table" });
  /** Folded on a small screen, where it would cover the game. */
  readonly card = element(
    "details",
    { class: "scorecard", hidden: "" },
    element("summary", {}, "Card"),
    this.#table,
  );
  /** The same table, to show with the round's result. */
  readonly finalCard = element("div", { class: "table" });
  readonly #showCard = memoizedRender(this.#table, drawCard);
  readonly #showFinalCard = memoizedRender(this.finalCard, drawCard);

  constructor() {
    this.card.open = matchMedia(ROOM_FOR_CARD).matches;
  }

  show(game: Game | undefined): void {
    const standing = game?.standing;
    const status =
      standing?.seats.find(({ name }) => name === game?.ownSeat)?.status || (standing?.status ?? "");
    setText(this.#text, game?.info.waiting ? "" : status);
    // Once it has been used the line keeps its room, or the scene would jump with each status.
    this.line.hidden = game === undefined || (this.line.hidden && status === "");
    const rows = standing?.card?.rows.map(({ cells }) => cells) ?? [];
    this.card.hidden = rows.length === 0 || standing?.over === true;
    this.#showCard(rows);
    this.#showFinalCard(standing?.over ? rows : []);
  }
}
