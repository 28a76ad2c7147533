// What a page needs to show a session on a canvas.
export { hintsFor } from "./hand.js";
export * from "./options.js";
export { View } from "./view.js";
