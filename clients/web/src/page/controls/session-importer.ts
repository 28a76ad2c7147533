// Starts a session from files that are dropped on the page or picked, and opens it.
import type { Server } from "../access/server.js";
import { sessionLink } from "../browser/address.js";
import { button, element, setText } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import type { Toasts } from "../widgets/toasts.js";
import { createSession, NOT_STARTED } from "./create-session.js";
import { filesIn } from "./dropped-folders.js";

function carriesFiles(event: DragEvent): boolean {
  return event.dataTransfer?.types.includes("Files") === true;
}

export class SessionImporter {
  // The picker has no `accept`, since iOS then greys out the files whose kind it does not know, such as YAML.
  readonly #picker = element("input", { type: "file", multiple: "", hidden: "" });
  readonly #prompt = element("p");
  readonly #dropOverlay = element("div", { class: "drop-sheet", hidden: "" }, icon("file"), this.#prompt);
  #busy = false;

  constructor(
    private readonly server: Server,
    private readonly toasts: Toasts,
  ) {
    setText(
      this.#prompt,
      server.denialReason("admin") ?? "Drop a scene with its files, or a mesh, to start a session",
    );
    document.body.append(this.#picker, this.#dropOverlay);
    this.#picker.addEventListener("change", () => {
      void this.#start([...(this.#picker.files ?? [])]);
      this.#picker.value = ""; // So that the same file, once mended, can be picked again.
    });
    this.#watchDrags();
  }

  button(attributes: Record<string, string>, ...label: (Node | string)[]): HTMLButtonElement {
    return button(attributes, () => this.#picker.click(), icon("file"), ...label);
  }

  #watchDrags(): void {
    // Entering a child comes before leaving its parent, so this is zero only once the drag has left the page.
    let depth = 0;
    const on = (type: "dragenter" | "dragover" | "dragleave" | "drop", act: (event: DragEvent) => void) =>
      addEventListener(type, (event) => {
        if (!carriesFiles(event)) return;
        event.preventDefault(); // Or else the browser would open the file in place of this page.
        act(event);
        this.#dropOverlay.hidden = depth === 0;
      });
    on("dragenter", () => depth++);
    on("dragover", () => (depth ||= 1));
    on("dragleave", () => (depth = Math.max(depth - 1, 0)));
    on("drop", ({ dataTransfer }) => {
      depth = 0;
      if (dataTransfer === null) return;
      filesIn(dataTransfer).then(
        (files) => this.#start(files),
        (error: unknown) => this.toasts.showError(error, NOT_STARTED),
      );
    });
  }

  async #start(files: File[]): Promise<void> {
    if (files.length === 0) return;
    const denialReason = this.#busy
      ? "The files before these are still being read."
      : this.server.denialReason("admin");
    if (denialReason !== undefined) return this.toasts.showError(denialReason, NOT_STARTED);
    this.#busy = true;
    this.toasts.clearError();
    const done = this.toasts.showUntilDismissed(
      `Starting a session from ${files.length === 1 ? files[0].name : `${files.length} files`}…`,
    );
    try {
      location.assign(sessionLink(await createSession(this.server, files)));
    } catch (error) {
      this.toasts.showError(error, NOT_STARTED);
    } finally {
      done();
      this.#busy = false;
    }
  }
}
