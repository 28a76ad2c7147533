import type { Intent } from "../../gen/carom/v1/intent_pb.js";
import type { Standing } from "../../gen/carom/v1/state_pb.js";

export type IntentKind = NonNullable<Intent["kind"]["case"]>;

/** Whether the seat's right to that kind of intent is switched on. The seat need not have such a right. */
export function isSwitchedOn(standing: Standing, seat: string | undefined, kind: IntentKind): boolean {
  const rights = standing.seats.find(({ name }) => name === seat)?.rights;
  return rights?.[kind === "drive" ? "move" : kind] ?? true;
}
