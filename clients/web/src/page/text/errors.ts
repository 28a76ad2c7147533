// Errors in words for people. Those of the server and the library are written for programmers.

// Chromium, Firefox and Safari each word a chunk that cannot be loaded in their own way.
const REWORDINGS: [RegExp, string][] = [
  [
    /dynamically imported module|Importing a module script failed/,
    "A part of this page could not be loaded. Check your connection, and reload the page.",
  ],
  [/the outcome is unknown/, "The connection broke, so it is not known whether that worked."],
  [/\bwss?:\/\//, "The server does not answer. Try again in a moment."],
];

// Such as "commands[0].set_parameters.drag: ". The group is the last field.
const FIELD_PATH = /^(?:[a-z_]+(?:\[\d+\])?\.)*([a-z_]+)(?:\[\d+\])?: /;
// The fields that the page's controls set, by the labels that they have there.
const LABELS = new Map(
  Object.entries({
    gravity: "Gravity",
    wind: "Wind",
    drag: "Drag",
    max_speed: "Speed cap",
    time_scale: "Time scale",
    count: "Count",
    radius: "Radius",
    speed: "Speed",
    group: "Group",
  }),
);

/** Makes a sentence of a server's message, which has no capital and no full stop. */
export function sentence(message: string): string {
  return message
    .replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))
    .replace(/[^.!?]$/, "$&.");
}

/** Keeps the path of a field, which the author of a file needs. */
export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return REWORDINGS.find(([pattern]) => pattern.test(message))?.[1] ?? message;
}

/** A sentence without the path of any field, for someone who has only used the page's controls. */
export function reasonOf(error: unknown): string {
  const labelled = (_: string, field: string) => (LABELS.has(field) ? `${LABELS.get(field)}: ` : "");
  return sentence(
    messageOf(error)
      .replace(FIELD_PATH, labelled)
      .replace(/ \(--[a-z-]+\)/, ""),
  );
}
