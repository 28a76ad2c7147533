// Plays a scene's sounds as the picture reaches their events, and has the button that mutes them.
import { type Connection, type Follower, type Frame, Player } from "../../lib/index.js";
import { BrowserStorageItem } from "../browser/tab-storage.js";
import { button } from "../widgets/dom.js";
import { icon } from "../widgets/icons.js";
import { cuesOf, type Earlier } from "./cues.js";
import { Mixer } from "./mixer.js";
import { SoundBank } from "./sound-bank.js";

// The events that come after an outage are past, and would all sound at once.
const MAX_LATE_SECONDS = 0.25;
const GESTURES = ["pointerdown", "pointerup", "keydown"];

const storedMute = new BrowserStorageItem("muted");

export class SceneSounds {
  readonly button = button({ class: "bare", hidden: "" }, () => this.#setMuted(!this.#muted));
  readonly #bank: SoundBank;
  #mixer: Mixer | undefined;
  #muted = false;
  #hasHadGesture = false;
  #isPictureReady = false;
  #latest: Earlier | undefined;
  #unsubscribe = () => {};

  constructor(connection: Connection, onProblem: (message: string) => void) {
    this.#bank = new SoundBank(connection, onProblem);
    this.#setMuted(storedMute.get() !== undefined);
    const onGesture = ({ isTrusted }: Event) => {
      // A finger that comes down is no gesture to a browser until it lifts.
      this.#hasHadGesture ||= isTrusted && navigator.userActivation?.hasBeenActive !== false;
      this.#prepare();
    };
    for (const type of GESTURES) addEventListener(type, onGesture, { capture: true });
  }

  /** Takes the place of any earlier stream. */
  listenTo(source: Follower | Player): void {
    const follower = source instanceof Player ? source.follower : source;
    this.#unsubscribe();
    this.#unsubscribe = follower.on("frame", (frame) => {
      const latest = { tick: follower.replica.latestTick, setting: follower.setting };
      const earlier = this.#latest ?? latest;
      this.#latest = latest;
      if (frame.setting) this.#prepare();
      this.#play(frame, source, follower, earlier);
    });
  }

  /** No sound is fetched before this, so that none holds up the first picture. */
  onPictureReady(): void {
    this.#isPictureReady = true;
    this.#prepare();
  }

  #setMuted(muted: boolean): void {
    this.#muted = muted;
    if (muted) storedMute.set("yes");
    else storedMute.remove();
    this.button.title = muted ? "Turn sound on" : "Mute";
    this.button.setAttribute("aria-label", this.button.title);
    this.button.replaceChildren(icon(muted ? "mute" : "sound"));
    if (muted) this.#mixer?.silence();
    this.#prepare();
  }

  #prepare(): void {
    const hashes = this.#latest?.setting.looks?.sounds.map(({ asset }) => asset?.hash ?? "") ?? [];
    this.button.hidden = hashes.length === 0;
    if (this.#muted || hashes.length === 0) return;
    if (this.#isPictureReady) this.#bank.request(hashes);
    if (this.#hasHadGesture) (this.#mixer ??= new Mixer()).wake();
  }

  #play({ events }: Frame, source: Follower | Player, follower: Follower, earlier: Earlier): void {
    if (this.#mixer === undefined || this.#muted || this.button.hidden || document.hidden) return;
    const cues = cuesOf(events, follower, earlier);
    if (cues.length === 0) return;
    const { tick, forecastTick = tick } = source.display();
    const { tickRate, timeScale } = follower.info;
    for (const { hash, gain, time } of cues) {
      const buffer = this.#bank.get(hash);
      const secondsFrom = (shown: number) => (time - shown / tickRate) / (timeScale || 1);
      // A player's forecast may be ahead of the stream, and have shown the event already.
      if (buffer && secondsFrom(tick) > -MAX_LATE_SECONDS)
        this.#mixer.play(buffer, gain, secondsFrom(forecastTick));
    }
  }
}
