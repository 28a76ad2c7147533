// The token that this tab sends to the server.
import { TabStorageItem } from "../browser/tab-storage.js";
import { reasonOf } from "../text/errors.js";
import { element, form, setText, textField, uniqueId } from "../widgets/dom.js";
import type { Server } from "./server.js";
import { readPasted, tokenInFragment } from "./token.js";

const storedToken = new TabStorageItem("token");

/** Moves a link's token out of the address bar, where it would be seen, bookmarked and passed on. */
export function loadToken(): string | undefined {
  const linked = tokenInFragment(location.hash)?.trim();
  if (linked !== undefined) {
    history.replaceState(null, "", location.pathname + location.search);
    storedToken.set(linked);
  }
  return linked || storedToken.get() || undefined;
}

// Goes on with the token where the server's streams can, and otherwise starts the page over with it.
async function switchToken(token: string, server: Server | undefined): Promise<void> {
  if (server?.canRenew(token)) {
    await server.renew(token);
    return storedToken.set(token);
  }
  storedToken.set(token);
  if (storedToken.get() === undefined)
    throw new Error("This browser blocks site data. Open a link with the token.");
  location.reload();
}

/** Opening a link to the page that is open already changes only the fragment, and loads nothing. */
export function watchForTokens(server: Server): void {
  addEventListener("hashchange", () => {
    const token = tokenInFragment(location.hash)?.trim();
    if (token === undefined) return;
    if (!server.canRenew(token)) return location.reload();
    switchToken(token, server).then(loadToken, () => location.reload());
  });
}

/** Asks for a token. With a `server`, a fresh one for the same holder is taken without a break. */
export function tokenForm(server?: Server, onRenewed = () => {}): HTMLFormElement {
  const error = element("p", { class: "error", id: uniqueId(), role: "alert" });
  const field = textField({
    "aria-label": "Token",
    "aria-describedby": error.id,
    placeholder: "Token or link",
  });
  const submit = async () => {
    try {
      await switchToken(readPasted(field.value).token, server);
      onRenewed();
    } catch (cause) {
      setText(error, reasonOf(cause));
    }
  };
  const use = element("button", { class: "primary" }, "Use token");
  return form({ class: "stack" }, () => void submit(), element("div", { class: "row" }, field, use), error);
}
