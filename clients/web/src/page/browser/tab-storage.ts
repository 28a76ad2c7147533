// What a tab keeps across reloads, and what a browser's tabs share. Servers behind one proxy share nothing.
import { LIST_LINK } from "./address.js";

/** Keeps nothing in a browser that is set to block site data, where the page works all the same. */
class StorageItem {
  readonly #key: string;

  constructor(
    private readonly area: "sessionStorage" | "localStorage",
    name: string,
  ) {
    this.#key = `carom ${new URL(LIST_LINK, location.href).pathname} ${name}`;
  }

  get(): string | undefined {
    return this.#use((storage) => storage.getItem(this.#key)) ?? undefined;
  }

  set(value: string): void {
    this.#use((storage) => storage.setItem(this.#key, value));
  }

  remove(): void {
    this.#use((storage) => storage.removeItem(this.#key));
  }

  #use<Result>(act: (storage: Storage) => Result): Result | undefined {
    try {
      return act(window[this.area]);
    } catch {
      return undefined;
    }
  }
}

/** Lasts as long as its tab. */
export class TabStorageItem extends StorageItem {
  constructor(name: string) {
    super("sessionStorage", name);
  }
}

/** Is shared by every tab, and outlives them. */
export class BrowserStorageItem extends StorageItem {
  constructor(name: string) {
    super("localStorage", name);
  }
}
