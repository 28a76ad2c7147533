// What a page can tell a View, and what it hears back.
import type { Spawn } from "../gen/carom/v1/scene_pb.js";

/** Which walls are drawn as glass: those that would hide the balls, every mesh too, or none. */
export type WallStyle = "automatic" | "cutAway" | "solid";

/** How the scene is drawn. None of it reaches the server. */
export interface Look {
  trails: boolean;
  /** Marks at impacts. */
  contacts: boolean;
  /** Emitters, attractors and regions of wind. */
  fixtures: boolean;
  /** The counts of sensors. */
  labels: boolean;
  shadows: boolean;
  /** Simulated seconds. */
  trailSeconds: number;
  walls: WallStyle;
}

export const DEFAULT_LOOK: Readonly<Look> = {
  trails: true,
  contacts: true,
  fixtures: true,
  labels: true,
  shadows: true,
  trailSeconds: 0.8,
  walls: "automatic",
};

/** The CSS pixels at each edge of the canvas that the page covers. The scene is centred in the rest. */
export interface Insets {
  top: number;
  right: number;
  bottom: number;
  left: number;
}

/** What a click spawns. */
export interface SpawnSettings {
  count: number;
  radius: number;
  /** In a random direction for each ball. */
  speed: number;
  group: string;
}

export interface ViewListener {
  /** The meshes have come and the scene is framed. `spawnSettings` are now those of a typical ball. */
  onReady?(): void;
  /** A click or a tap by someone without a seat. The page sends the command, if it may. */
  onSpawn?(spawn: Spawn): void;
  /** Why the picture is incomplete or frozen, or undefined once it no longer is. */
  onTrouble?(message: string | undefined): void;
}

export class NoWebGlError extends Error {
  constructor(options?: ErrorOptions) {
    super("This browser cannot draw the scene: WebGL 2 is missing or turned off.", options);
    this.name = "NoWebGlError";
  }
}
