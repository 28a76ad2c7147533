// The card that says why the page is not simply live, and offers a way out.
import { tokenForm } from "./access/tab-token.js";
import { LIST_LINK } from "./browser/address.js";
import type { PageStatus, RecoveryAction } from "./text/status.js";
import { button, element, memoizedRender, setText } from "./widgets/dom.js";

export function showStatus(status: HTMLElement, { title, tone }: PageStatus): void {
  status.dataset.tone = tone;
  setText(status, title);
}

export class Notice {
  readonly #title = element("h2");
  readonly #detail = element("p");
  readonly #actions = element("div", { class: "stack" });
  readonly root = element(
    "section",
    { class: "notice", hidden: "" },
    element("div", { role: "alert" }, this.#title, this.#detail),
    this.#actions,
  );
  readonly #showActions: (actions: readonly RecoveryAction[]) => void;

  /** `more` draws the recovery actions that only the caller can provide. */
  constructor(more: Partial<Record<RecoveryAction, () => HTMLElement | undefined>> = {}) {
    const makers = {
      token: () => tokenForm(),
      list: () => element("a", { class: "button", href: LIST_LINK }, "See all sessions"),
      reload: () => button({ class: "primary" }, () => location.reload(), "Try again"),
      ...more,
    };
    this.#showActions = memoizedRender(this.#actions, (actions) =>
      actions.flatMap((action) => makers[action]?.() ?? []),
    );
  }

  /** With `alone`, the notice is large and centred, for a page with nothing else to show. */
  show(status: PageStatus | undefined, alone: boolean): void {
    this.root.hidden = status?.detail === undefined;
    this.root.dataset.tone = status?.tone;
    this.root.classList.toggle("busy", status?.busy === true);
    this.root.classList.toggle("alone", alone);
    setText(this.#title, this.root.hidden ? "" : (status?.title ?? ""));
    setText(this.#detail, status?.detail ?? "");
    this.#showActions(status?.actions ?? []);
    this.#actions.hidden = !this.#actions.hasChildNodes();
  }
}
