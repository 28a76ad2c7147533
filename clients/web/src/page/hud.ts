// The layout of what lies over a session's scene.
import type { Insets } from "../view/index.js";
import { LIST_LINK, sessionLink } from "./browser/address.js";
import { element } from "./widgets/dom.js";
import { icon } from "./widgets/icons.js";

export interface HudParts {
  /** Beside the session's name. */
  readonly status: HTMLElement;
  /** Above the part of the window that is left to the scene, over it, and below it. */
  readonly above: HTMLElement[];
  readonly over: HTMLElement[];
  readonly below: HTMLElement[];
  /** These have their own places in the grid. */
  readonly plates: HTMLElement[];
}

/** `game` is the one to lead back to, in place of the list. `onInsets` gets what the parts cover. */
export function makeHud(
  session: string,
  game: string | undefined,
  { status, above, over, below, plates }: HudParts,
  onInsets: (insets: Insets) => void,
): HTMLElement {
  const [href, label] = game === undefined ? [LIST_LINK, "All sessions"] : [sessionLink(game), "All matches"];
  const back = element("a", { class: "button bare", href, "aria-label": label, title: label }, icon("back"));
  const title = element(
    "div",
    { class: "plate title" },
    back,
    element("h1", { class: "name" }, session),
    status,
  );
  const safeArea = element("div", { class: "safe-area" }, ...over);
  new ResizeObserver(() => {
    const { top, right, bottom, left } = safeArea.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    onInsets({ top, left, right: clientWidth - right, bottom: clientHeight - bottom });
  }).observe(safeArea);
  const stage = element("div", { class: "stage" }, ...above, safeArea, ...below);
  return element("div", { class: "hud" }, title, stage, ...plates);
}
