// The shipped games and examples, each of which a click starts.
import type { Server } from "../access/server.js";
import { sessionLink } from "../browser/address.js";
import { createSession, NOT_STARTED } from "../controls/create-session.js";
import { Matchmaker } from "../game/matchmaker.js";
import { storedName } from "../game/name-field.js";
import { Tickets } from "../game/tickets.js";
import { messageOf } from "../text/errors.js";
import { button, element } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import type { Toasts } from "../widgets/toasts.js";
import { type Example, fetchExamples, fetchFilesOf } from "./examples.js";

export class Gallery {
  readonly root = element("fieldset", { class: "gallery", "aria-label": "Gallery", hidden: "" });
  #load: "due" | "begun" | "failed" = "due";
  #busy = false;

  constructor(
    private readonly server: Server,
    private readonly toasts: Toasts,
  ) {}

  /** Nothing is fetched until the gallery is first shown. */
  show(visible: boolean, enabled: boolean): void {
    this.root.hidden = !visible;
    this.root.disabled = !enabled;
    // A load that failed is made again once the server is back from an outage.
    if (!enabled && this.#load === "failed") this.#load = "due";
    if (visible && enabled && this.#load === "due") void this.#fill();
  }

  async #fill(): Promise<void> {
    this.#load = "begun";
    try {
      const examples = await fetchExamples();
      this.root.replaceChildren(
        ...this.#shelf(
          "Play a game",
          examples.filter(({ isGame }) => isGame),
        ),
        ...this.#shelf(
          "Run an example",
          examples.filter(({ isGame }) => !isGame),
        ),
      );
    } catch (error) {
      this.#load = "failed";
      this.root.replaceChildren(element("p", { class: "hint" }, messageOf(error)));
    }
  }

  #shelf(heading: string, examples: Example[]): HTMLElement[] {
    if (examples.length === 0) return [];
    const items = examples.map((example) => element("li", {}, this.#card(example)));
    return [element("h2", {}, heading), element("ul", {}, ...items)];
  }

  #card(example: Example): HTMLElement {
    const { title, summary, picture, isGame } = example;
    const card = button(
      { class: "example", "aria-label": `${isGame ? "Play" : "Run"} ${title}` },
      () => void this.#start(example, card),
      picture === undefined
        ? element("span", { class: "picture" }, icon("resume"))
        : element("img", { class: "picture", loading: "lazy", alt: "", src: picture }),
      element("strong", {}, title),
      element("span", { class: "hint" }, summary),
    );
    return card;
  }

  async #start(example: Example, card: HTMLElement): Promise<void> {
    if (this.#busy) return;
    this.#busy = true;
    card.setAttribute("aria-busy", "true");
    this.toasts.clearError();
    const done = this.toasts.showUntilDismissed(`Starting ${example.title}…`);
    try {
      if (example.isGame) await this.#play(example);
      else location.assign(sessionLink(await this.#create(example)));
    } catch (error) {
      this.toasts.showError(error, NOT_STARTED);
    } finally {
      done();
      card.removeAttribute("aria-busy");
      this.#busy = false;
    }
  }

  async #create(example: Example): Promise<string> {
    return createSession(this.server, await fetchFilesOf(example), { paused: example.isGame });
  }

  // Everyone who picks a game shares one template, or they would never meet.
  async #play(example: Example): Promise<void> {
    const isCopy = (name: string) => name === example.name || name.replace(/-\d+$/, "") === example.name;
    const sessions = await this.server.connection.listSessions();
    const game =
      sessions.find(({ name, isGame }) => isGame && isCopy(name))?.name ?? (await this.#create(example));
    await new Matchmaker(this.server, new Tickets(this.server), game).find(storedName.get() ?? "");
  }
}
