// The keys that a binding may name, which go by their places on a US keyboard.

const NAMED_KEYS = new Map([
  ["up", { code: "ArrowUp", label: "↑" }],
  ["left", { code: "ArrowLeft", label: "←" }],
  ["down", { code: "ArrowDown", label: "↓" }],
  ["right", { code: "ArrowRight", label: "→" }],
  ["space", { code: "Space", label: "Space" }],
  ["enter", { code: "Enter", label: "Enter" }],
  ["left shift", { code: "ShiftLeft", label: "Left Shift" }],
  ["right shift", { code: "ShiftRight", label: "Right Shift" }],
]);

/** As in KeyboardEvent.code. */
export function codeOf(key: string): string {
  return NAMED_KEYS.get(key)?.code ?? `${/\d/.test(key) ? "Digit" : "Key"}${key.toUpperCase()}`;
}

export function labelOf(key: string): string {
  return NAMED_KEYS.get(key)?.label ?? key.toUpperCase();
}
