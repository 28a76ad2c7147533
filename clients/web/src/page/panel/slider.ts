// A browser moves a slider to wherever a finger lands, before it knows that the finger is there to scroll.

const SLOP_PIXELS = 10;
const LEAST_SIDEWAYS_RATIO = 2;

export interface SliderListener {
  /** The user has moved the slider. */
  accept(): void;
  /** The slider has moved by accident, and must be put back. */
  undo(): void;
}

/** A finger moves the slider only if it sets out sideways. A tap comes as a click, after the touch. */
export function readSlider(slider: HTMLInputElement, listener: SliderListener): void {
  let finger: { x: number; y: number; intent?: "slide" | "scroll" } | undefined;
  const onTouch = (type: "touchstart" | "touchmove" | "touchend" | "touchcancel", act: (at: Touch) => void) =>
    slider.addEventListener(type, ({ changedTouches }) => act(changedTouches[0]), { passive: true });

  onTouch("touchstart", ({ clientX, clientY }) => (finger = { x: clientX, y: clientY }));
  onTouch("touchmove", ({ clientX, clientY }) => {
    if (finger === undefined) return;
    const [across, down] = [Math.abs(clientX - finger.x), Math.abs(clientY - finger.y)];
    if (Math.hypot(across, down) < SLOP_PIXELS) return;
    finger.intent ??= across > LEAST_SIDEWAYS_RATIO * down ? "slide" : "scroll";
  });
  onTouch("touchend", () => (finger = undefined));
  onTouch("touchcancel", () => (finger = undefined));
  slider.addEventListener("input", () => {
    if (finger === undefined || finger.intent === "slide") listener.accept();
    else listener.undo();
  });
}
