// Tells taps from drags and pinches. It takes every event as it comes, so the frame rate makes no difference.
import { Vector2 } from "three";

// Pixels that a hand may slip during a click, and a finger during a tap.
const CLICK_SLOP = 4;
const TAP_SLOP = 10;
// Wheels report about a hundred pixels a notch, or three lines. A pinch on a trackpad comes as a finer wheel.
const ZOOM_PER_PIXEL = 1.12 ** (1 / 100);
const PIXELS_PER_LINE = 33;
const TRACKPAD_PINCH_GAIN = 8;

/** A press of the left button or of one finger. `to` equals `from` until it has become a drag. */
export interface Pull {
  from: Vector2;
  to: Vector2;
}

export interface GestureListener {
  /** The position of the mouse or of a single finger. Not called during a secondary drag. */
  point(pixel: Vector2): void;
  /** A drag with the left button or one finger. */
  drag(pixels: Vector2): void;
  /** A drag with another button, with Shift, or with two fingers. */
  secondaryDrag(pixels: Vector2): void;
  /** `middle` is the centre of a pinch, and undefined for the wheel. */
  zoom(factor: number, middle?: Vector2): void;
  /** A pull has ended. If it never became a drag, it was a click. */
  release(pull: Pull, clicked: boolean): void;
}

export type PointerSample = Pick<
  PointerEvent,
  "pointerId" | "pointerType" | "button" | "shiftKey" | "offsetX" | "offsetY"
>;

const pixelOf = (event: PointerSample) => new Vector2(event.offsetX, event.offsetY);

export class GestureReader {
  /** The pull in progress. */
  pull: Pull | undefined;
  #dragged = false;
  #leftField = false;
  readonly #pressed = new Map<number, Vector2>();

  constructor(private readonly listener: GestureListener) {}

  /** A click whose press `leavesField` has done its job by that, and is not passed on. */
  press(event: PointerSample, leavesField = false): void {
    this.#leftField = leavesField;
    const pixel = pixelOf(event);
    this.#pressed.set(event.pointerId, pixel);
    this.#dragged = false;
    const primary = this.#pressed.size === 1 && event.button === 0 && !event.shiftKey;
    this.pull = primary ? { from: pixel, to: pixel } : undefined;
    if (primary) this.listener.point(pixel);
  }

  move(event: PointerSample): void {
    const pixel = pixelOf(event);
    const before = this.#pressed.get(event.pointerId);
    if (!before) {
      if (this.#pressed.size === 0) this.listener.point(pixel);
      return;
    }
    this.#pressed.set(event.pointerId, pixel);
    if (this.pull) {
      this.#extend(this.pull, pixel, event.pointerType === "mouse" ? CLICK_SLOP : TAP_SLOP);
    } else if (this.#pressed.size === 2) {
      this.#pinch(
        before,
        pixel,
        [...this.#pressed.values()].find((other) => other !== pixel)!,
      );
    } else if (event.pointerType !== "touch") {
      this.listener.secondaryDrag(pixel.clone().sub(before));
    } else if (this.#pressed.size === 1) {
      // The finger that is left after a pinch may go on playing, but must not jerk the camera.
      this.listener.point(pixel);
    }
  }

  release(event: PointerSample): void {
    const pull = this.#pressed.has(event.pointerId) ? this.pull : undefined;
    this.cancel(event);
    if (pull && (this.#dragged || !this.#leftField)) this.listener.release(pull, !this.#dragged);
  }

  cancel(event: PointerSample): void {
    if (this.#pressed.delete(event.pointerId)) this.pull = undefined;
  }

  scroll({ deltaY, deltaMode, ctrlKey }: Pick<WheelEvent, "deltaY" | "deltaMode" | "ctrlKey">): void {
    const pixels = deltaY * (deltaMode === 0 ? 1 : PIXELS_PER_LINE);
    const isPinch = ctrlKey && Math.abs(pixels) < PIXELS_PER_LINE;
    this.listener.zoom(ZOOM_PER_PIXEL ** (-pixels * (isPinch ? TRACKPAD_PINCH_GAIN : 1)));
  }

  #extend(pull: Pull, pixel: Vector2, slop: number): void {
    this.listener.point(pixel);
    this.#dragged ||= pixel.distanceTo(pull.from) > slop;
    if (!this.#dragged) return;
    this.listener.drag(pixel.clone().sub(pull.to));
    pull.to = pixel;
  }

  #pinch(before: Vector2, now: Vector2, other: Vector2): void {
    this.listener.secondaryDrag(now.clone().sub(before).divideScalar(2));
    const gap = (finger: Vector2) => Math.max(finger.distanceTo(other), TAP_SLOP);
    this.listener.zoom(gap(now) / gap(before), now.clone().lerp(other, 0.5));
  }
}

/** Feeds the reader with an element's events, until `signal` aborts. */
export function readGestures(element: HTMLElement, reader: GestureReader, signal: AbortSignal): void {
  const on = <Type extends keyof HTMLElementEventMap>(
    type: Type,
    handle: (event: HTMLElementEventMap[Type]) => void,
  ) => element.addEventListener(type, handle, { signal, passive: false });
  element.style.touchAction = "none";
  on("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    const field = document.querySelector<HTMLElement>(":read-write:focus");
    // Safari on a phone would leave the focus where it is.
    field?.blur();
    reader.press(event, field !== null);
  });
  on("pointermove", (event) => reader.move(event));
  on("pointerup", (event) => reader.release(event));
  on("lostpointercapture", (event) => reader.cancel(event));
  on("contextmenu", (event) => event.preventDefault());
  // Without this, Chromium takes a flick for a fling, and swallows the next tap as the one that stops it.
  on("touchmove", (event) => event.preventDefault());
  on("wheel", (event) => {
    event.preventDefault();
    reader.scroll(event);
  });
}
