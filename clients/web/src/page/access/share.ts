// The Share dialog. A link has no token until the user asks for one, and always says what it allows.
import { isLoopback, LIST_LINK, sessionLink } from "../browser/address.js";
import { messageOf } from "../text/errors.js";
import type { Tone } from "../text/status.js";
import { openDialog } from "../widgets/dialog.js";
import { button, element, setText, textField } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import type { Server } from "./server.js";
import { type Claims, covers, describePermissions, readPasted } from "./token.js";

interface ShareLink {
  /** Empty for a link without one, and undefined while there is no link to give. */
  readonly token?: string;
  readonly description: string;
  readonly tone: Tone;
}

const OPEN_SERVER: ShareLink = {
  token: "",
  description:
    "This server has no secret. Each user whom it admits can watch, change and delete every session.",
  tone: "warning",
};

const LINK_WITHOUT_TOKEN: ShareLink = {
  token: "",
  description: "This link allows nothing by itself. Whoever opens it needs a token of their own.",
  tone: "good",
};

function linkWithToken(token: string, claims: Claims): ShareLink {
  const admin = claims.role === "admin";
  const sentences = [
    admin ? "This is an admin’s token." : "",
    `Anyone with this link can ${describePermissions(claims)}. It cannot be taken back.`,
    claims.sub && claims.role !== "viewer" ? "All who use it count as one player, with one seat." : "",
  ];
  return { token, description: sentences.join(" ").trim(), tone: admin ? "bad" : "warning" };
}

function linkWithPastedToken(pasted: string, session: string | undefined): ShareLink {
  try {
    const { token, claims } = readPasted(pasted);
    if (session === undefined || covers(claims, session)) return linkWithToken(token, claims);
    return { description: `That token is for “${claims.session}”, not for “${session}”.`, tone: "quiet" };
  } catch (error) {
    return { description: messageOf(error), tone: "quiet" };
  }
}

function choice(label: string, hint: string): { root: HTMLElement; radio: HTMLInputElement } {
  const radio = element("input", { type: "radio", name: "token" });
  const words = [element("span", {}, label), element("span", { class: "hint" }, hint)];
  return { root: element("label", { class: "choice" }, radio, ...words), radio };
}

function tokenChoices(
  own: ShareLink,
  session: string | undefined,
  onChange: (shareLink: ShareLink) => void,
): HTMLElement {
  const none = choice("No token", "For someone who has one");
  const mine = choice("My token", "They can do all that you can");
  const other = choice("Another token", "One that you made for them");
  const pasted = textField({ "aria-label": "Their token", placeholder: "Paste their token" });
  const command = `carom token viewer '${session ?? "*"}' --secret-file FILE`;
  const paste = element("div", { class: "stack", hidden: "" }, element("code", {}, command), pasted);
  const legend = element("legend", { class: "hint" }, "The link carries");
  const choices = element("fieldset", { class: "choices" }, legend, none.root, mine.root, other.root, paste);
  none.radio.checked = true;
  choices.addEventListener("input", () => {
    paste.hidden = !other.radio.checked;
    onChange(
      other.radio.checked
        ? linkWithPastedToken(pasted.value, session)
        : mine.radio.checked
          ? own
          : LINK_WITHOUT_TOKEN,
    );
  });
  return choices;
}

/** A link with its Copy button. */
export class LinkField {
  readonly #link = textField({ "aria-label": "Link", readonly: "" });
  readonly #copy = button({ class: "primary", "aria-live": "polite" }, () => this.#copyLink(), "Copy");
  readonly root = element("div", { class: "row" }, this.#link, this.#copy);

  constructor() {
    this.#link.addEventListener("focus", () => this.#link.select());
  }

  /** Without a `session`, the link is to the list. `token` is as in ShareLink. */
  show(session: string | undefined, token: string | undefined): void {
    const address = new URL(session === undefined ? LIST_LINK : sessionLink(session), location.href).href;
    this.#link.value = token === undefined ? "" : address + (token && `#token=${token}`);
    this.#copy.disabled = token === undefined;
    setText(this.#copy, "Copy");
  }

  #copyLink(): void {
    this.#link.select();
    // Unlike navigator.clipboard, this also works on plain HTTP.
    setText(this.#copy, document.execCommand("copy") ? "Copied" : "Selected");
  }
}

export async function openShare(server: Server, session: string | undefined): Promise<void> {
  const description = element("p", { class: "verdict", role: "status" });
  const link = new LinkField();
  const show = (shareLink: ShareLink) => {
    description.dataset.tone = shareLink.tone;
    setText(description, shareLink.description);
    link.show(session, shareLink.token);
  };

  const content = element("div", { class: "stack" }, description, link.root);
  const open = await server.admitsEveryone();
  if (!open && server.token !== undefined && server.claims !== undefined) {
    content.prepend(tokenChoices(linkWithToken(server.token, server.claims), session, show));
  }
  if (isLoopback()) {
    const hint =
      "This address works only on your own computer. For others, open the page by one that they can reach.";
    content.append(element("p", { class: "hint" }, hint));
  }
  show(open ? OPEN_SERVER : LINK_WITHOUT_TOKEN);
  openDialog(session === undefined ? "Share this list" : "Share this session", content);
}

/** Without a `session`, it shares the list. */
export function shareButton(server: Server, session?: string): HTMLButtonElement {
  const open = () => void openShare(server, session);
  return button({ class: "bare", "aria-label": "Share", title: "Share" }, open, icon("link"));
}
