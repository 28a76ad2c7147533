// Which of a scene's sounds each event plays, and how loudly.
import {
  type Collider,
  type Event,
  Event_Type,
  type Follower,
  Path,
  type Setting,
  type Sound,
  Trigger_Kind,
} from "../../lib/index.js";

const EVENT_TYPES = new Map([
  [Trigger_Kind.KIND_UNSPECIFIED, Event_Type.IMPACT],
  [Trigger_Kind.IMPACT, Event_Type.IMPACT],
  [Trigger_Kind.ENTER, Event_Type.ENTER],
  [Trigger_Kind.EXIT, Event_Type.EXIT],
]);
const LEAST_GAIN = 0.004; // Anything quieter would only take up a voice.

export interface Cue {
  /** The asset's. */
  readonly hash: string;
  readonly gain: number;
  /** Simulated seconds. */
  readonly time: number;
}

/** The frame before the latest, which still has any ball or collider that an event has removed. */
export interface Earlier {
  readonly tick: number;
  readonly setting: Setting;
}

/** The two sides of an event. A group is undefined if the stream never had that ball. */
interface Sides {
  readonly group: string | undefined;
  readonly otherGroup: string | undefined;
  readonly collider: string | undefined;
}

function fits({ when }: Sound, event: Event, sides: Sides): boolean {
  if (event.type !== EVENT_TYPES.get(when?.event ?? Trigger_Kind.IMPACT)) return false;
  if (when === undefined) return true;
  if (event.type === Event_Type.IMPACT && event.impulse < when.minImpulse) return false;
  if (when.collider !== "" && when.collider !== sides.collider) return false;
  const hasGroups = (own?: string, other?: string) =>
    (when.group || own) === own && (when.otherGroup || other) === other;
  // Either of two balls can be the trigger's.
  return (
    hasGroups(sides.group, sides.otherGroup) ||
    (event.other !== 0n && hasGroups(sides.otherGroup, sides.group))
  );
}

function gainOf({ volume = 1, fullImpulse }: Sound, { type, impulse }: Event): number {
  return type === Event_Type.IMPACT && fullImpulse > 0 ? volume * Math.min(impulse / fullImpulse, 1) : volume;
}

function groupsIn(events: readonly Event[], follower: Follower, earlier: Earlier) {
  const { replica, groups } = follower;
  const ids = events.flatMap(({ particle, other }) => [particle, other]);
  const found = new Map<bigint, string | undefined>(ids.map((id) => [id, undefined]));
  const path = new Path();
  for (const tick of [replica.latestTick, earlier.tick]) {
    for (let row = 0; row < replica.rowCount; row++) {
      if (replica.readPath(row, tick, path) && found.has(BigInt(path.id)))
        found.set(BigInt(path.id), groups[path.group]);
    }
  }
  return found;
}

export function cuesOf(all: readonly Event[], follower: Follower, earlier: Earlier): Cue[] {
  const sounds = follower.setting.looks?.sounds ?? [];
  const events = all.filter(({ particle }) => particle !== 0n);
  if (events.length === 0) return [];
  const groups = sounds.some(({ when }) => when?.group || when?.otherGroup)
    ? groupsIn(events, follower, earlier)
    : undefined;
  const colliderOf = (wanted: number): Collider | undefined => {
    const find = ({ colliders }: Setting) => colliders.find(({ id }) => id === wanted)?.collider;
    return wanted === 0 ? undefined : (find(follower.setting) ?? find(earlier.setting));
  };
  return events.flatMap((event) => {
    const collider = colliderOf(event.collider);
    const sides = {
      group: groups?.get(event.particle),
      otherGroup: collider ? collider.group || "default" : groups?.get(event.other),
      collider: collider?.name,
    };
    const sound = sounds.find((each) => fits(each, event, sides));
    const cue = sound?.asset && { hash: sound.asset.hash, gain: gainOf(sound, event), time: event.time };
    return cue && cue.gain >= LEAST_GAIN ? [cue] : [];
  });
}
