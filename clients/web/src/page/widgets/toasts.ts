// Passing messages at the foot of the page.
import { messageOf } from "../text/errors.js";
import { button, element } from "./dom.js";
import { icon } from "./icons.js";

const NOTE_MILLISECONDS = 5000;
const MAX_NOTES = 3;

export class Toasts {
  readonly #notes = element("div", { class: "stack", role: "log" });
  readonly #error = element("div", { role: "alert" });
  readonly root = element("div", { class: "toasts" }, this.#notes, this.#error);

  /** Goes away by itself. A text that is showing already is not shown twice. */
  show(text: string): void {
    if ([...this.#notes.children].some(({ textContent }) => textContent === text)) return;
    const remove = this.showUntilDismissed(text);
    setTimeout(remove, NOTE_MILLISECONDS);
  }

  /** Stays until the function that it returns is called. */
  showUntilDismissed(text: string): () => void {
    const toast = element("p", { class: "toast" }, text);
    this.#notes.append(toast);
    if (this.#notes.childElementCount > MAX_NOTES) this.#notes.firstElementChild?.remove();
    return () => toast.remove();
  }

  /** Stays until it is dismissed or something else is tried, since a cause takes time to read. */
  showError(error: unknown, title = "That did not work"): void {
    const dismiss = button(
      { class: "bare", "aria-label": "Dismiss" },
      () => this.clearError(),
      icon("close"),
    );
    const words = element("p", {}, element("strong", {}, title), messageOf(error));
    this.#error.replaceChildren(element("div", { class: "toast failure" }, words, dismiss));
  }

  clearError(): void {
    this.#error.replaceChildren();
  }
}
