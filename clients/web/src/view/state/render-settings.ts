import type { Setting } from "../../gen/carom/v1/state_pb.js";
import type { WallStyle } from "../colliders/cutaway.js";

/** How the scene is drawn. None of it reaches the server. */
export interface RenderSettings {
  trails: boolean;
  /** Marks at impacts. */
  contacts: boolean;
  /** Emitters, attractors and regions of wind. */
  gizmos: boolean;
  /** The counts of sensors. */
  labels: boolean;
  /** Marks that show how a ball turns, or which way it flies. */
  spinMarks: boolean;
  shadows: boolean;
  /** Simulated seconds. */
  trailSeconds: number;
  walls: WallStyle;
}

export const DEFAULT_RENDER_SETTINGS: Readonly<RenderSettings> = {
  trails: true,
  contacts: true,
  gizmos: true,
  labels: true,
  spinMarks: true,
  shadows: true,
  trailSeconds: 0.8,
  walls: "automatic",
};

/** What a scene opens with. In a game, marks and counts only distract, unless its Looks ask for them. */
export function switchesFor({ seats, looks }: Setting) {
  const isGame = seats.length > 0;
  const labels = looks?.labels ?? !isGame;
  return {
    trails: !isGame || !looks,
    contacts: !isGame,
    gizmos: labels,
    labels,
    spinMarks: looks?.spinMarks ?? !isGame,
  } satisfies Partial<RenderSettings>;
}
