// The line that tells a player what to do.
import type { Binding, IntentKind, Seat } from "../../lib/index.js";
import { pointerHints } from "../../view/index.js";
import { labelOf } from "./key-names.js";

/** The kind of intent that a binding sends, and so the right that it needs. */
export function kindOf({ stick, press }: Binding): IntentKind | undefined {
  return stick ? "steer" : press?.kind.case;
}

function keysOf({ keys, stick }: Binding): string {
  const labels = keys.map(labelOf);
  if (!stick) return labels.join(" or ");
  return labels.flatMap((_, i) => (i % 4 === 0 ? labels.slice(i, i + 4).join("") : [])).join(" or ");
}

/** The scene's own line, or one made from the rights that are on. A button has its label for help. */
export function helpFor(seat: Seat, touch: boolean, isOn: (kind: IntentKind) => boolean): string {
  if (seat.help !== "") return seat.help;
  const bindings = seat.bindings.flatMap((binding) => {
    const kind = kindOf(binding);
    const label = binding.label || (binding.stick ? "Steer" : "");
    if (kind === undefined || !isOn(kind)) return [];
    if (touch || binding.keys.length === 0) return binding.stick ? `${label}: drag the stick` : [];
    return label && `${label}: ${keysOf(binding)}`;
  });
  return [...pointerHints(seat, touch, isOn), ...bindings].filter(Boolean).join(" · ");
}
