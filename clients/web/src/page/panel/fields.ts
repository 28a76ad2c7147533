// The rows of the panel.
import { messageOf } from "../text/errors.js";
import { formatNumber, parseNumber } from "../text/numbers.js";
import { element, memoizedRender, setText, textField, uniqueId } from "../widgets/dom.js";
import { readSlider } from "./slider.js";

const SLIDER_STEPS = 600;
const HOLD_MILLISECONDS = 1000; // Time for the server to echo an edit.

/** Where a slider stands for a value, from 0 to 1, and back. */
export interface Scale {
  place(value: number): number;
  value(place: number): number;
}

export function linear(min: number, max: number): Scale {
  return { place: (value) => (value - min) / (max - min), value: (place) => min + place * (max - min) };
}

/** With `fromZero`, the slider's left end stands for zero. */
export function logarithmic(min: number, max: number, { fromZero = false } = {}): Scale {
  return {
    place: (value) => (value > 0 ? Math.log(value / min) / Math.log(max / min) : 0),
    value: (place) => (fromZero && place === 0 ? 0 : Number((min * (max / min) ** place).toPrecision(2))),
  };
}

export interface NumberOptions {
  readonly label: string;
  /** What a screen reader calls it, if the label is not enough. */
  readonly name?: string;
  readonly unit?: string;
  readonly scale: Scale;
  readonly whole?: boolean;
  /** Typed values outside it are refused here. Without one, the server is the judge. */
  readonly range?: readonly [number, number];
  readonly onChange: (value: number) => void;
}

/** A slider, and a field that also takes values beyond the slider's ends. */
export class NumberField {
  readonly root: HTMLElement;
  readonly #options: NumberOptions;
  readonly #slider: HTMLInputElement;
  readonly #text: HTMLInputElement;
  readonly #error = element("p", { class: "error", id: uniqueId(), role: "alert" });
  #value = NaN;
  #typing = false; // The field has text that is not yet accepted.
  #heldUntil = 0;

  constructor(options: NumberOptions) {
    this.#options = options;
    const { label, name = label, unit, scale } = options;
    const id = uniqueId();
    // A phone's pad of digits has no minus sign.
    const inputmode = scale.value(0) < 0 ? "text" : "decimal";
    this.#text = textField({ id, inputmode, "aria-label": name, "aria-describedby": this.#error.id });
    this.#slider = element("input", { type: "range", max: String(SLIDER_STEPS), "aria-label": name });
    const caption = element("label", { for: id }, label, ...(unit ? [element("small", {}, unit)] : []));
    this.root = element("div", { class: "field" }, caption, this.#slider, this.#text, this.#error);

    readSlider(this.#slider, { accept: () => this.#slide(), undo: () => this.#showSlider() });
    this.#text.addEventListener("input", () => (this.#typing = true));
    this.#text.addEventListener("blur", () => this.#readText());
    this.#text.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.#readText();
      if (key === "Escape") this.#showText();
      // The next click or key is then meant for the scene.
      if (key === "Enter" && !this.#typing) this.#text.blur();
    });
  }

  get value(): number {
    return this.#value;
  }

  /** Follows a value that others may change too, but never pulls the field from under the user's hands. */
  setValue(value: number): void {
    if (value === this.#value || performance.now() < this.#heldUntil) return;
    this.#value = value;
    this.#showSlider();
    if (!this.#typing) this.#showText();
  }

  #slide(): void {
    const value = this.#options.scale.value(this.#slider.valueAsNumber / SLIDER_STEPS);
    this.#change(this.#options.whole ? Math.round(value) : Number(value.toFixed(6)));
  }

  #readText(): void {
    if (!this.#typing) return;
    const { whole, range: [min, max] = [-Infinity, Infinity] } = this.#options;
    try {
      const value = parseNumber(this.#text.value, { whole });
      if (value < min || value > max) throw new Error(`It must be from ${min} to ${max}.`);
      this.#change(value);
      this.#showSlider();
    } catch (error) {
      this.#showError(messageOf(error));
    }
  }

  #change(value: number): void {
    this.#value = value;
    this.#heldUntil = performance.now() + HOLD_MILLISECONDS;
    this.#showText();
    this.#options.onChange(value);
  }

  #showSlider(): void {
    this.#slider.valueAsNumber = this.#options.scale.place(this.#value) * SLIDER_STEPS;
  }

  #showText(): void {
    this.#typing = false;
    this.#text.value = formatNumber(this.#value);
    this.#slider.setAttribute("aria-valuetext", this.#text.value);
    this.#showError("");
  }

  #showError(message: string): void {
    setText(this.#error, message);
    this.#text.setAttribute("aria-invalid", String(message !== ""));
  }
}

/** A field for each of x, y and z. */
export class VectorField {
  readonly root: HTMLElement;
  readonly #axes: NumberField[];

  constructor(label: string, unit: string, scale: Scale, onChange: (vector: number[]) => void) {
    const changed = () => onChange(this.#axes.map((axis) => axis.value));
    this.#axes = ["x", "y", "z"].map(
      (axis) => new NumberField({ label: axis, name: `${label} ${axis}`, scale, onChange: changed }),
    );
    for (const axis of this.#axes) axis.root.classList.add("axis");
    const legend = element("legend", {}, label, element("small", {}, unit));
    this.root = element("fieldset", {}, legend, ...this.#axes.map((axis) => axis.root));
  }

  /** An empty list stands for zero. */
  setValue(vector: readonly number[]): void {
    this.#axes.forEach((axis, i) => axis.setValue(vector[i] ?? 0));
  }
}

export function section(title: string, open: boolean, ...rows: HTMLElement[]): HTMLDetailsElement {
  const body = element("div", { class: "stack" }, ...rows);
  return element("details", open ? { open: "" } : {}, element("summary", {}, title), body);
}

export type KeyValue = readonly [term: string, value: string];

/** A table of terms and values. */
export class KeyValueTable {
  readonly root = element("dl", { class: "facts" });
  readonly show = memoizedRender(this.root, (rows: readonly KeyValue[]) =>
    rows.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]),
  );
}
