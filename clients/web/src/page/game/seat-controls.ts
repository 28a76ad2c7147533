// What a seated player has below the scene: the line of help, the bindings' controls, and the spin's picker.
import { toJsonString } from "@bufbuild/protobuf";
import { type Binding, Binding_Side, BindingSchema, type IntentKind, type Player } from "../../lib/index.js";
import type { View } from "../../view/index.js";
import { isTaken } from "../browser/keys.js";
import { element, setText } from "../widgets/dom.js";
import { boundButton, type BoundControl, boundStick } from "./bound-controls.js";
import { CENTRED, Disc } from "./disc.js";
import { helpFor, kindOf } from "./help-line.js";
import { codeOf } from "./key-names.js";

export class SeatControls {
  readonly #help = element("p", { "aria-label": "Help", role: "note" });
  readonly #sides = {
    [Binding_Side.LEFT]: element("div", { class: "side left" }),
    [Binding_Side.CENTER]: element("div", { class: "side centre" }),
    [Binding_Side.RIGHT]: element("div", { class: "side right" }),
  };
  readonly #spin = new Disc(
    { class: "disc spin", "aria-label": "Spin", title: "Where to strike the ball" },
    (spin) => {
      if (spin && this.view.input) this.view.input.spin = spin;
      this.#showSpin();
    },
  );
  readonly root = element(
    "div",
    { class: "pad", hidden: "" },
    element("div", { class: "help" }, this.#help),
    ...[Binding_Side.LEFT, Binding_Side.CENTER, Binding_Side.RIGHT].map((side) => this.#sides[side]),
  );
  readonly #keysDown = new Set<string>();
  #controls: { binding: Binding; control: BoundControl }[] = [];
  #madeFor: { player?: Player; bindings?: string } = {};

  constructor(
    private readonly view: View,
    private readonly touch: boolean,
  ) {
    // In the capture phase, ahead of the page's own shortcuts.
    addEventListener("keydown", (event) => this.#onKeyDown(event), { capture: true });
    addEventListener("keyup", ({ code }) => this.#keysDown.delete(code) && this.#applyKeys());
    // A window without the focus hears of no release.
    addEventListener("blur", () => this.#letGo());
    document.addEventListener("visibilitychange", () => this.#letGo());
    // A finger that rests on a button would bring up a menu.
    this.root.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  show(player: Player | undefined): void {
    const seat = player?.seat;
    this.root.hidden = seat === undefined;
    this.#makeControls(player, seat?.bindings ?? []);
    if (player === undefined || seat === undefined) return;
    const isOn = (kind: IntentKind | undefined) => kind !== undefined && player.may(kind);
    const { info, standing } = player.follower;
    // The wait for the others is the time to read all of the help.
    setText(this.#help, standing.over ? "" : helpFor(seat, this.touch, (kind) => info.waiting || isOn(kind)));
    for (const { binding, control } of this.#controls)
      control.root.ariaDisabled = String(!isOn(kindOf(binding)));
    this.#spin.root.hidden = !seat.strikes.some(({ maxOffset }) => maxOffset);
    this.#spin.root.ariaDisabled = String(!isOn("strike"));
    this.root.classList.toggle("has-spin", !this.#spin.root.hidden);
    this.#showSpin();
  }

  #showSpin(): void {
    this.#spin.show(this.view.input?.spin ?? CENTRED);
  }

  // Each new setting brings the same bindings anew, and must not drop what is being held.
  #makeControls(player: Player | undefined, bindings: Binding[]): void {
    const key = bindings.map((binding) => toJsonString(BindingSchema, binding)).join();
    if (player === this.#madeFor.player && key === this.#madeFor.bindings) return;
    this.#letGo();
    this.#madeFor = { player, bindings: key };
    this.#controls = (player ? bindings : []).map((binding, i) => ({
      binding,
      control: binding.stick ? boundStick(binding, this.view) : boundButton(binding, `binding ${i}`, player!),
    }));
    for (const side of Object.values(this.#sides)) side.replaceChildren();
    for (const { binding, control } of this.#controls) this.#sides[binding.side].append(control.root);
    this.#sides[Binding_Side.RIGHT].append(this.#spin.root);
    this.root.classList.toggle("has-bindings", bindings.length > 0);
  }

  #onKeyDown(event: KeyboardEvent): void {
    const isBound = this.#controls.some(({ binding }) => binding.keys.map(codeOf).includes(event.code));
    if (!isBound || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
    event.preventDefault();
    this.#keysDown.add(event.code);
    this.#applyKeys();
  }

  #applyKeys(): void {
    for (const { control } of this.#controls) control.setKeys(this.#keysDown);
  }

  #letGo(): void {
    this.#keysDown.clear();
    this.#applyKeys();
    for (const { control } of this.#controls) control.letGo();
  }
}
