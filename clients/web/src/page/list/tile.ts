// One session in the list.
import type { SessionInfo } from "../../lib/index.js";
import { sessionLink } from "../browser/address.js";
import { countOf, formatCount } from "../text/numbers.js";
import { type PageStatus, statusOf } from "../text/status.js";
import { button, element, memoizedRender, setText } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";

const UNKNOWN: PageStatus = { title: "Unknown", tone: "quiet" };

export interface TileContext {
  /** Whether the server has answered lately. */
  readonly isCurrent: boolean;
  readonly mayPlay: boolean;
}

export function labelsOf(info: SessionInfo): string[] {
  return Object.entries(info.labels)
    .map(([key, value]) => `${key}: ${value}`)
    .sort();
}

function summaryOf(info: SessionInfo): string {
  if (info.setAside || info.stopReason) return info.setAside || info.stopReason;
  if (info.isGame)
    return `Played in matches of ${info.seatCount > 1 ? "up to " : ""}${countOf(info.seatCount, "player")}`;
  const watching = info.viewerCount - info.seatsTaken;
  const seats = info.locked
    ? `${formatCount(info.seatsTaken)} playing`
    : `${info.seatsTaken} of ${countOf(info.seatCount, "seat")} taken`;
  return [
    countOf(info.particleCount, "ball"),
    info.seatCount > 0 ? seats : countOf(info.colliderCount, "collider"),
    ...(watching > 0 ? [`${formatCount(watching)} watching`] : []),
    ...(info.unlisted ? ["private"] : []),
  ].join(" · ");
}

function invitationTo(info: SessionInfo, { isCurrent, mayPlay }: TileContext): string {
  if (!isCurrent) return "";
  if (info.isGame) return mayPlay ? "Play or watch" : "Watch";
  const free = info.locked ? 0 : info.seatCount - info.seatsTaken;
  return free > 0 ? `${countOf(free, "seat")} free` : "";
}

/** A tile is updated in place, so that it keeps the focus and any click in progress. */
export class Tile {
  readonly root: HTMLElement;
  readonly #status = element("span", { class: "status" });
  readonly #summary = element("p", { class: "hint" });
  readonly #tags = element("ul", { class: "tags" });
  readonly #showTags = memoizedRender(this.#tags, ([invitation, ...labels]: string[]) => [
    ...(invitation ? [element("li", { class: "name inviting" }, invitation)] : []),
    ...labels.map((label) => element("li", { class: "name" }, label)),
  ]);
  #info: SessionInfo | undefined;

  /** Without `onDelete`, the tile has no button for that. */
  constructor(name: string, onDelete?: (info: SessionInfo) => void) {
    const parts = [
      element("h3", { class: "name", title: name }, name),
      this.#status,
      this.#summary,
      this.#tags,
    ];
    this.root = element("li", {}, element("a", { class: "tile", href: sessionLink(name) }, ...parts));
    if (onDelete === undefined) return;
    const attributes = { class: "bare delete", "aria-label": `Delete ${name}`, title: "Delete" };
    this.root.append(button(attributes, () => this.#info && onDelete(this.#info), icon("trash")));
  }

  show(info: SessionInfo, context: TileContext): void {
    this.#info = info;
    const { title, tone } = context.isCurrent ? statusOf(info) : UNKNOWN;
    this.#status.dataset.tone = tone;
    setText(this.#status, title);
    setText(this.#summary, summaryOf(info));
    this.#showTags([invitationTo(info, context), ...labelsOf(info)]);
  }
}
