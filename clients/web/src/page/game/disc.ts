// A round control with a knob: a stick, or the face of the ball on which a player picks the spin.
import { element } from "../widgets/dom.js";

/** Within the unit circle, with x to the right and y up. */
export interface Deflection {
  readonly x: number;
  readonly y: number;
}

export const CENTRED: Deflection = { x: 0, y: 0 };

// The share of the disc's radius at which the knob is fully out, so that it stays inside the rim.
const REACH = 0.7;

export function withinUnitCircle(x: number, y: number): Deflection {
  const length = Math.max(Math.hypot(x, y), 1);
  return { x: x / length, y: y / length };
}

export class Disc {
  readonly #knob = element("span", { class: "knob" });
  readonly root: HTMLElement;

  /** `onDrag` gets undefined when the pointer lets go. */
  constructor(attributes: Record<string, string>, onDrag: (deflection: Deflection | undefined) => void) {
    const root = (this.root = element("div", { role: "group", ...attributes }, this.#knob));
    const drag = ({ pointerId, clientX, clientY }: PointerEvent) => {
      if (!root.hasPointerCapture(pointerId)) return;
      const { x, y, width, height } = root.getBoundingClientRect();
      const reach = (REACH * width) / 2;
      onDrag(withinUnitCircle((clientX - x - width / 2) / reach, (y + height / 2 - clientY) / reach));
    };
    root.addEventListener("pointerdown", (event) => {
      root.setPointerCapture(event.pointerId);
      drag(event);
    });
    root.addEventListener("pointermove", drag);
    root.addEventListener("lostpointercapture", () => onDrag(undefined));
  }

  show({ x, y }: Deflection): void {
    this.#knob.style.left = `${50 + 50 * REACH * x}%`;
    this.#knob.style.top = `${50 - 50 * REACH * y}%`;
  }
}
