// The field in which a player gives a name.
import type { Claims } from "../access/token.js";
import { TabStorageItem } from "../browser/tab-storage.js";
import { countOf } from "../text/numbers.js";
import { element, textField } from "../widgets/dom.js";

const MAX_NAME_BYTES = 64; // The server's limit, in UTF-8.

/** The name that this tab last played under. */
export const storedName = new TabStorageItem("name");

export class NameField {
  readonly input = textField({ placeholder: "What the others see", enterkeyhint: "go" });
  readonly root: HTMLElement;

  constructor(claims: Claims | undefined) {
    // Within another page, such as a notebook, it must not take the keys unasked.
    this.input.autofocus = window.top === window;
    const given = typeof claims?.name === "string" ? claims.name : "";
    this.input.value = given || (storedName.get() ?? "");
    this.input.readOnly = given !== "";
    const label = given ? "Your name, from your token" : "Your name";
    this.root = element("label", { class: "stack" }, label, this.input);
  }

  /** Remembers the name and returns it. Throws if the server would refuse it. */
  take(): string {
    const typed = this.input.value.replace(/\p{Cc}/gu, " ").trim();
    // One that cannot be seen is as good as none.
    const name = /^[\s\p{Cf}]*$/u.test(typed) ? "" : typed;
    const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME_BYTES));
    const excess = [...new Intl.Segmenter().segment(name.slice(read))].length;
    if (excess > 0) throw new Error(`That name is too long by ${countOf(excess, "character")}.`);
    storedName.set(name);
    return name;
  }
}
