// How the scene is drawn. None of it reaches the server.
import type { Setting } from "../../lib/index.js";
import {
  DEFAULT_RENDER_SETTINGS,
  type RenderSettings,
  switchesFor,
  type WallStyle,
} from "../../view/index.js";
import { element } from "../widgets/dom.js";
import { logarithmic, NumberField, section } from "./fields.js";

const SWITCHES = {
  trails: "Trails",
  contacts: "Normals",
  gizmos: "Sources",
  labels: "Counts",
  spinMarks: "Spin marks",
  shadows: "Shadows",
};
type Switch = keyof typeof SWITCHES;

const WALLS: Record<WallStyle, string> = { automatic: "Automatic", cutAway: "Cut away", solid: "Solid" };
const TRAIL_SECONDS = [0.05, 10] as const;

export class ViewSection {
  readonly root: HTMLDetailsElement;
  readonly #boxes = new Map<Switch, HTMLInputElement>();
  readonly #onChange: (change: Partial<RenderSettings>) => void;

  constructor(onChange: (change: Partial<RenderSettings>) => void) {
    this.#onChange = onChange;
    const switches = (Object.keys(SWITCHES) as Switch[]).map((key) => this.#makeSwitch(key));
    const trail = new NumberField({
      label: "Trail",
      name: "Trail length",
      unit: "s",
      scale: logarithmic(...TRAIL_SECONDS),
      range: TRAIL_SECONDS,
      onChange: (trailSeconds) => onChange({ trailSeconds }),
    });
    trail.setValue(DEFAULT_RENDER_SETTINGS.trailSeconds);
    const walls = element(
      "select",
      {},
      ...Object.entries(WALLS).map(([value, text]) => new Option(text, value)),
    );
    walls.addEventListener("change", () => onChange({ walls: walls.value as WallStyle }));
    this.root = section(
      "View",
      false,
      element("div", { class: "switches" }, ...switches),
      trail.root,
      element("label", { class: "field" }, "Walls", walls),
    );
  }

  openScene(setting: Setting): void {
    for (const [key, on] of Object.entries(switchesFor(setting))) this.setSwitch(key as Switch, on);
  }

  setSwitch(key: Switch, on: boolean): void {
    const box = this.#boxes.get(key);
    if (box) box.checked = on;
    this.#onChange({ [key]: on });
  }

  #makeSwitch(key: Switch): HTMLElement {
    const box = element("input", { type: "checkbox" });
    box.checked = DEFAULT_RENDER_SETTINGS[key];
    box.addEventListener("change", () => this.setSwitch(key, box.checked));
    this.#boxes.set(key, box);
    return element("label", { class: "row switch" }, box, SWITCHES[key]);
  }
}
