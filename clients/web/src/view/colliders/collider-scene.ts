// Keeps the collider models in step with a session's setting, and their cutaway with its particles.
import type { Vector3 } from "three";
import type { MovingCollider, Setting } from "../../lib/index.js";
import { type MeshSource, type ColliderModel, ColliderModelBuilder } from "./collider-model.js";
import { Cutaway } from "./cutaway.js";

const RETRY_MS = 2000;
const CLASSIFY_INTERVAL_MS = 250;
const CLASSIFY_IDLE_FACTOR = 30; // Keeps work on a large mesh to a thirtieth of the page's time.

export class ColliderScene {
  /** The setting that the models were built from. It lags the stream's while meshes are fetched. */
  setting?: Setting;
  models: readonly ColliderModel[] = [];
  /** Those of the models that are drawn. */
  drawn: readonly ColliderModel[] = [];
  readonly cutaway = new Cutaway();
  error?: string;

  readonly #builder = new ColliderModelBuilder();
  #busy = false;
  #showsHidden = false;
  #nextClassificationMs = 0;

  /** `onChange` is called when a build has ended, and when one that failed is due again. */
  constructor(private readonly onChange: () => void) {}

  request(setting: Setting, meshes: MeshSource): void {
    if (!this.#busy && setting !== this.setting) void this.#build(setting, meshes);
  }

  /** Hidden solids stand in for art that cannot be shown, so that the scene can still be played. */
  showHidden(shows: boolean): void {
    if (shows === this.#showsHidden) return;
    this.#showsHidden = shows;
    this.#findDrawn();
  }

  /** Returns whether any model moved. */
  move(colliders: readonly MovingCollider[]): boolean {
    const motions = new Map(colliders.map((motion) => [motion.id, motion]));
    return this.models.filter((model) => model.setPose(motions.get(model.id))).length > 0;
  }

  get isClassificationDue(): boolean {
    return performance.now() >= this.#nextClassificationMs;
  }

  /** Returns whether any wall has changed. */
  classifyWalls(sample: readonly Vector3[]): boolean {
    const start = performance.now();
    const changed = this.cutaway.classifyWalls(this.drawn, sample);
    this.#nextClassificationMs =
      start + CLASSIFY_INTERVAL_MS + CLASSIFY_IDLE_FACTOR * (performance.now() - start);
    return changed;
  }

  #findDrawn(): void {
    this.drawn = this.models.filter(
      ({ collider }) => !collider.hidden || (this.#showsHidden && !collider.sensor),
    );
  }

  async #build(setting: Setting, meshes: MeshSource): Promise<void> {
    this.#busy = true;
    try {
      this.models = await this.#builder.build(setting, meshes);
      this.#findDrawn();
      this.setting = setting;
      this.error = undefined;
    } catch (error) {
      this.error = `Cannot fetch a mesh: ${(error as Error).message}`;
      this.onChange();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#busy = false;
    this.onChange();
  }
}
