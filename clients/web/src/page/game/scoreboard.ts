// The score at the top of the scene, and the headline in its middle.
import { element, memoizedRender, setText } from "../widgets/dom.js";
import type { ScoreCard, Headline } from "./score.js";

const MAX_CARDS = 8; // More would bury the scene. The panel lists them all.
const MAX_LARGE_DIGITS = 3;

function textColorOn(color: string): string {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 145 ? "var(--backdrop)" : "white";
}

export function withColor<Painted extends HTMLElement>(painted: Painted, color: string | undefined): Painted {
  if (color !== undefined) {
    painted.style.setProperty("--color", color);
    painted.style.setProperty("--ink", textColorOn(color));
  }
  return painted;
}

export function namePlate({ name, remark }: ScoreCard): HTMLElement {
  return element(
    "div",
    { class: "who" },
    element("strong", { class: "name" }, name),
    element("span", { class: "name hint" }, remark),
  );
}

function drawCard(card: ScoreCard): HTMLElement {
  const score = element(
    "span",
    { class: card.score.length > MAX_LARGE_DIGITS ? "score long" : "score" },
    card.score,
  );
  const drawn = element("li", { class: "card" }, namePlate(card), score);
  drawn.classList.toggle("absent", card.absent);
  drawn.classList.toggle("own", card.own);
  return withColor(drawn, card.color);
}

function drawHeadline({ text, sublines }: Headline): HTMLElement[] {
  return [element("strong", { class: "name" }, text), ...sublines.map((line) => element("span", {}, line))];
}

export class Scoreboard {
  readonly #title = element("p", { class: "name" });
  readonly #cards = element("ul", { class: "cards", "aria-live": "polite" });
  readonly #rest = element("p");
  readonly root = element(
    "section",
    { class: "scoreboard", "aria-label": "Score", hidden: "" },
    this.#title,
    this.#cards,
    this.#rest,
  );
  readonly #words = element("p", { role: "status" });
  /** The page appends what it offers beside the headline's words. */
  readonly headline = element("div", { class: "headline", hidden: "" }, this.#words);
  readonly #showCards = memoizedRender(this.#cards, (cards: ScoreCard[]) => cards.map(drawCard));
  readonly #showHeadline = memoizedRender(this.#words, drawHeadline);

  show(title: string, allCards: ScoreCard[], headline: Headline | undefined): void {
    const cards = allCards.filter(({ idle }) => !idle);
    this.root.hidden = title === "" && cards.length === 0;
    this.#title.hidden = title === "";
    setText(this.#title, title);
    this.#cards.classList.toggle("duel", cards.length === 2);
    this.root.classList.toggle("many", cards.length > 2);
    this.#showCards(cards.slice(0, MAX_CARDS));
    this.#rest.hidden = cards.length <= MAX_CARDS;
    setText(this.#rest, `and ${cards.length - MAX_CARDS} more`);
    this.headline.hidden = headline === undefined;
    this.headline.style.setProperty("--color", headline?.color ?? null);
    if (headline) this.#showHeadline(headline);
  }
}
