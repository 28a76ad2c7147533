// One binding's button or stick on the screen, which its keys work as well.
import type { Binding, Player } from "../../lib/index.js";
import type { View } from "../../view/index.js";
import { element } from "../widgets/dom.js";
import { type Deflection, Disc, withinUnitCircle } from "./disc.js";
import { codeOf, labelOf } from "./key-names.js";

export interface BoundControl {
  readonly root: HTMLElement;
  /** Takes the codes of the keys that are down. */
  setKeys(down: ReadonlySet<string>): void;
  /** Lets go of whatever a pointer holds. */
  letGo(): void;
}

/** `name` tells the binding from the seat's others. */
export function boundButton(binding: Binding, name: string, player: Player): BoundControl {
  const { label, keys, press, release } = binding;
  const hint = element("kbd", { "aria-hidden": "true" }, keys.length > 0 ? labelOf(keys[0]) : "");
  const root = element(
    "button",
    { type: "button", class: "pad-button" },
    element("span", { class: "name" }, label),
    hint,
  );
  const pointers = new Set<number>();
  let keyIsDown = false;
  let isDown = false;

  const update = () => {
    if (isDown === (keyIsDown || pointers.size > 0)) return;
    isDown = !isDown;
    root.classList.toggle("down", isDown);
    if (!isDown) player.release(name, release);
    else if (press && release) player.hold(name, press);
    else if (press?.kind.case && player.may(press.kind.case)) player.send(press);
  };
  const setKey = (down: boolean) => {
    keyIsDown = down;
    update();
  };
  root.addEventListener("pointerdown", ({ pointerId }) => {
    root.setPointerCapture(pointerId);
    pointers.add(pointerId);
    update();
  });
  for (const type of ["pointerup", "pointercancel", "lostpointercapture"] as const) {
    root.addEventListener(type, ({ pointerId }) => pointers.delete(pointerId) && update());
  }
  // A click that has no detail comes from the keyboard or a screen reader.
  root.addEventListener("click", ({ detail }) => detail === 0 && !isDown && [true, false].forEach(setKey));
  return {
    root,
    setKeys: (down) => setKey(keys.some((key) => down.has(codeOf(key)))),
    letGo: () => {
      pointers.clear();
      update();
    },
  };
}

export function boundStick({ label, keys, stick }: Binding, view: View): BoundControl {
  let byPointer: Deflection | undefined;
  let byKeys = withinUnitCircle(0, 0);
  const update = () => {
    const deflection = byPointer ?? byKeys;
    disc.show(deflection);
    view.input?.setStick(stick?.group ?? "", deflection);
  };
  const drag = (deflection: Deflection | undefined) => {
    byPointer = deflection;
    update();
  };
  const disc = new Disc({ class: "disc stick", "aria-label": label || "Steer" }, drag);
  return {
    root: disc.root,
    setKeys: (down) => {
      const [up, left, back, right] = [0, 1, 2, 3].map((way) =>
        Number(keys.some((key, i) => i % 4 === way && down.has(codeOf(key)))),
      );
      byKeys = withinUnitCircle(right - left, up - back);
      update();
    },
    letGo: () => drag(undefined),
  };
}
