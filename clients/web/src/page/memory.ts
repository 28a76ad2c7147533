// What a tab keeps across reloads. Nothing outlives the tab, and servers behind one proxy share nothing.
import { LIST_LINK } from "./address.js";

export class Kept {
  readonly #key: string;

  constructor(name: string) {
    this.#key = `carom ${new URL(LIST_LINK, location.href).pathname} ${name}`;
  }

  get(): string | undefined {
    return sessionStorage.getItem(this.#key) ?? undefined;
  }

  set(value: string): void {
    sessionStorage.setItem(this.#key, value);
  }

  forget(): void {
    sessionStorage.removeItem(this.#key);
  }
}
