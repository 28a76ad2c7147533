// What a page needs to show a session on a canvas.
export type { Insets } from "./camera/camera.js";
export type { WallStyle } from "./colliders/cutaway.js";
export type { SpawnSettings } from "./input/click-spawn.js";
export { pointerHints } from "./input/player-input.js";
export { NoWebGlError } from "./render/renderer.js";
export { DEFAULT_RENDER_SETTINGS, type RenderSettings, switchesFor } from "./state/render-settings.js";
export { View } from "./view.js";
