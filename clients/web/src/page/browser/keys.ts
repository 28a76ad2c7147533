// Keyboard shortcuts, which give way to whatever has the focus.

/** Whether the key is meant for the element that has the focus, or for a dialog. */
export function isTaken({ key, target }: KeyboardEvent): boolean {
  if (!(target instanceof Element)) return false;
  const presses = key === " " || key === "Enter";
  const takers = presses ? "button, summary, input:not([type=range]), select" : "input[type=text], select";
  return (
    target.matches(takers) ||
    (key === "Enter" && target.matches("a")) ||
    document.querySelector("dialog") !== null
  );
}

/** `actions` are by key, in lower case. */
export function bindKeys(actions: Record<string, () => void>): void {
  // After a click on Reset or on a checkbox, Space should pause, and not work that control again. Someone who
  // reaches a control with the keyboard keeps Space for it.
  let clickedCheckbox: HTMLElement | undefined;
  addEventListener("click", ({ detail, target }) => {
    // A click made with a key has no detail.
    if (detail === 0 || !(target instanceof HTMLElement || target instanceof SVGElement)) return;
    target.closest<HTMLElement>(".hud button, summary")?.blur();
    const control = target.closest("label")?.control ?? target;
    clickedCheckbox = control.closest<HTMLElement>("[type=checkbox]:not(dialog *)") ?? undefined;
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") clickedCheckbox = undefined;
    const act = Object.hasOwn(actions, event.key.toLowerCase()) && actions[event.key.toLowerCase()];
    // A key that a seat has bound has been handled already.
    if (!act || event.defaultPrevented || event.repeat || event.ctrlKey || event.metaKey || event.altKey)
      return;
    if (event.target === clickedCheckbox) clickedCheckbox?.blur();
    else if (isTaken(event)) return;
    event.preventDefault();
    act();
  });
}
