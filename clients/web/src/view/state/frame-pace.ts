// Notices a device that cannot keep up with the picture.

// Above the 33 ms of a browser that saves power.
const SLOW_MILLISECONDS = 45;
// A hitch, or a tab that comes back, makes only a few.
const SLOW_FRAMES = 8;

export class FramePace {
  /** Once set, it stays, so that the picture does not change back and forth. */
  isSlow = false;
  #previous?: number;
  #slowInARow = 0;

  /** Takes the time of each animation frame, and whether it drew and at once asked for the next. */
  note(milliseconds: number, goesOn: boolean): void {
    if (this.#previous !== undefined)
      this.#slowInARow = milliseconds - this.#previous > SLOW_MILLISECONDS ? this.#slowInARow + 1 : 0;
    this.#previous = goesOn ? milliseconds : undefined;
    this.isSlow ||= this.#slowInARow >= SLOW_FRAMES;
  }
}
