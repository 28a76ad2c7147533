// Warns that the tab's token is about to expire, and takes a fresh one.
import { countOf } from "../text/numbers.js";
import { openDialog } from "../widgets/dialog.js";
import { button, element, setText } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import type { Server } from "./server.js";
import { tokenForm } from "./tab-token.js";

// Seconds before the expiry. The first leaves time to ask for a token; the last comes even after a dismissal.
const FIRST_WARNING = 300;
const LAST_WARNING = 60;

function durationOf(seconds: number): string {
  return seconds < 120 ? countOf(Math.round(seconds), "second") : countOf(Math.round(seconds / 60), "minute");
}

export class ExpiryWarning {
  readonly #text = element("p", { role: "alert" });
  readonly root = element(
    "div",
    { class: "toast expiry", hidden: "" },
    this.#text,
    button({ class: "primary" }, () => this.#askForToken(), "Renew"),
    button(
      { class: "bare", "aria-label": "Dismiss" },
      () => (this.#dismissed = this.#warning()),
      icon("close"),
    ),
  );
  #dismissed: string | undefined;

  constructor(private readonly server: Server) {}

  /** `grace` is the seconds for which this tab's seat would be held, if it has one. */
  show(isLive: boolean, grace: number | undefined): void {
    const warning = isLive ? this.#warning() : undefined;
    this.root.hidden = warning === undefined || warning === this.#dismissed;
    const seat = grace === undefined ? "" : ` Without one, your seat is then held for ${durationOf(grace)}.`;
    setText(this.#text, warning === undefined ? "" : `${warning} Ask for a fresh one.${seat}`);
  }

  #warning(): string | undefined {
    const expiry = new Date(1000 * (this.server.claims?.exp ?? NaN));
    const seconds = (expiry.getTime() - Date.now()) / 1000;
    // A server without a secret ignores tokens, and goes on serving one that has expired.
    if (!(seconds > 0 && seconds <= FIRST_WARNING)) return undefined;
    const time = expiry.toLocaleTimeString(undefined, { timeStyle: "short" });
    return `Your token expires ${seconds <= LAST_WARNING ? "within a minute" : `at ${time}`}.`;
  }

  #askForToken(): void {
    const advice = "Paste a fresh token, or a link that has one. The page goes on without a break.";
    const form = tokenForm(this.server, () => dialog.close());
    const dialog = openDialog(
      "Renew your token",
      element("div", { class: "stack" }, element("p", {}, advice), form),
    );
    form.querySelector("input")?.focus();
  }
}
