// One session as displayed: its colliders, particles, art and camera. Needs no GPU.
import { equals } from "@bufbuild/protobuf";
import { Box3, type Vector3 } from "three";
import { type Connection, type Follower, LooksSchema, Player, type Seat } from "../lib/index.js";
import type { Camera, Viewport } from "./camera/camera.js";
import { cellOf, givenCamera, initialCamera } from "./camera/framing.js";
import { CameraRig } from "./camera/rig.js";
import type { ColliderModel } from "./colliders/collider-model.js";
import { ColliderScene } from "./colliders/collider-scene.js";
import type { Ball } from "./geometry/vectors.js";
import type { Pull } from "./input/gestures.js";
import { SeatInput } from "./input/seat-input.js";
import { Art } from "./looks/art.js";
import { drawCell, drawGizmos } from "./overlays/gizmos.js";
import type { StrokeSink } from "./overlays/strokes.js";
import type { RenderSettings } from "./state/render-settings.js";
import { RenderState } from "./state/render-state.js";

const CLASSIFY_SAMPLE = 64;
const FRAMING_SAMPLE = 4096;
// Shares of what the viewport spans.
const CONTACT_SIZE = 0.045;
const GIZMO_SIZE = 0.07;

/** The source of a picture, and the connection that its meshes come from. */
export interface ViewSource {
  source: Follower | Player;
  connection: Connection;
}

export class SessionView {
  readonly colliderScene: ColliderScene;
  /** Undefined for a scene without Looks. */
  art?: Art;
  /** A sample of the balls as they were when the scene was framed. Undefined until then. */
  initialBalls?: Ball[];
  /** Undefined unless the source is a player. */
  input?: SeatInput;
  // These three are set by `attach`.
  follower!: Follower;
  renderState!: RenderState;
  #viewSource!: ViewSource;

  readonly #rig: CameraRig;
  readonly #closing = new AbortController();
  #unsubscribes: (() => void)[] = [];
  #userMovedCamera = false;
  #framedFor?: { cameraKey: string; seat?: string; epoch: bigint };
  // As they were when the scene was framed, so that a resize does not close in on what a game has left.
  #framedModels: readonly ColliderModel[] = [];
  #artSetting?: unknown;
  #cell = new Box3();
  #seen: unknown[] = [];
  #needsClassification = false;

  /** `wake` is called whenever `advance` may have something new. */
  constructor(
    viewSource: ViewSource,
    viewport: Viewport,
    private readonly wake: () => void,
  ) {
    this.colliderScene = new ColliderScene(wake);
    this.#rig = new CameraRig(viewport);
    this.attach(viewSource);
  }

  get camera(): Camera {
    return this.#rig.camera;
  }

  get seat(): Seat | undefined {
    return this.#player?.seat;
  }

  /** Whether `advance` must be called again, even if nothing more arrives. */
  get needsAnotherFrame(): boolean {
    const behind = this.renderState.paths.tick < this.follower.replica.latestTick;
    // A player's input shows at once, even while no frame comes.
    const { state, info } = this.follower;
    const predicts = this.renderState.isForecast && state === "live" && !info.paused && !info.waiting;
    return this.initialBalls !== undefined && (this.#needsClassification || behind || predicts);
  }

  /** Goes on from another stream of the same session, as when a seat is taken or given up. */
  attach(viewSource: ViewSource): void {
    if (viewSource.source === this.#viewSource?.source) return;
    for (const unsubscribe of this.#unsubscribes) unsubscribe();
    this.#viewSource = viewSource;
    const follower = (this.follower =
      viewSource.source instanceof Player ? viewSource.source.follower : viewSource.source);
    const renderState = (this.renderState = new RenderState(follower));
    this.input =
      this.#player &&
      new SeatInput(this.#player, {
        camera: () => this.initialBalls && this.camera,
        models: () => this.colliderScene.models,
        balls: () => renderState.balls(),
      });
    this.#unsubscribes = [
      follower.on("frame", this.wake),
      follower.on("event", (event) => renderState.contacts.add(event)),
    ];
  }

  close(): void {
    for (const unsubscribe of this.#unsubscribes) unsubscribe();
    this.#closing.abort();
    this.art?.close();
  }

  /** Whether a frame has arrived and the collider models are built. */
  get isLoaded(): boolean {
    return this.follower.figures.frames > 0 && this.colliderScene.setting !== undefined;
  }

  /** Moves on to the present. Returns whether there is anything new to see. */
  advance(settings: RenderSettings): boolean {
    const { follower, colliderScene, renderState } = this;
    const { signal } = this.#closing;
    if (follower.figures.frames > 0) {
      colliderScene.request(follower.setting, (hash) =>
        this.#viewSource.connection.getMesh(hash, { signal }),
      );
    }
    if (!this.isLoaded) return false;
    this.#updateArt();

    const instant = this.#viewSource.source.display();
    renderState.paths.rebaseOrigin(this.camera.target, this.camera.distance);
    const seen = [colliderScene.models, follower.sensors, this.art, this.art?.revision];
    const changes = [
      colliderScene.move(instant.colliders),
      renderState.advance(instant, settings),
      seen.some((each, i) => each !== this.#seen[i]),
      this.#resetCameraIfNew(),
    ];
    if (colliderScene.models !== this.#seen[0]) this.#findCell();
    this.#seen = seen;
    this.#needsClassification ||= changes.includes(true);
    colliderScene.cutaway.style = settings.walls;
    if (this.#needsClassification && colliderScene.isClassificationDue) {
      this.#needsClassification = false;
      changes.push(
        colliderScene.classifyWalls([...renderState.balls(CLASSIFY_SAMPLE)].map(({ position }) => position)),
      );
    }
    changes.push(this.#rig.advance(performance.now(), this.#followed()));
    return changes.includes(true) || this.input?.isPreviewing === true;
  }

  /** Some of the balls on show, or if there are none, of those that the view opened with. */
  sampleBalls(): Ball[] {
    const balls = [...this.renderState.balls(CLASSIFY_SAMPLE)];
    return balls.length > 0 ? balls : (this.initialBalls ?? []);
  }

  /** Returns the camera to its initial view, at once unless it `eases` there. */
  resetCamera(eases = false): void {
    const { setting, models } = this.colliderScene;
    if (!setting || !this.initialBalls) return;
    const framed = setting.seats.length > 0 ? this.#framedModels : models;
    const goal = initialCamera(setting, framed, this.initialBalls, this.camera.viewport, this.seat);
    if (eases) this.#rig.easeTo(goal, performance.now(), this.#followed());
    else this.#rig.jumpTo(goal, this.#followed());
    this.#userMovedCamera = false;
  }

  /** A camera that the user has not touched stays on the opening view, whatever the viewport's shape. */
  resize(viewport: Viewport): void {
    this.#rig.move((camera) => (camera.viewport = viewport));
    if (!this.#userMovedCamera) this.resetCamera();
  }

  moveCamera(change: (camera: Camera) => void): void {
    this.#rig.move(change);
    this.#userMovedCamera = true;
  }

  drawOverlays(sink: StrokeSink, settings: RenderSettings, pull?: Pull): void {
    const { renderState, colliderScene, camera } = this;
    drawCell(sink, this.#cell, GIZMO_SIZE * camera.extent);
    if (settings.trails) renderState.trails.draw(sink);
    if (settings.gizmos && colliderScene.setting)
      drawGizmos(sink, colliderScene.setting, GIZMO_SIZE * camera.extent);
    if (settings.contacts) renderState.contacts.draw(sink, renderState.time, CONTACT_SIZE * camera.extent);
    this.input?.drawAim(sink, pull);
  }

  get #player(): Player | undefined {
    return this.#viewSource.source instanceof Player ? this.#viewSource.source : undefined;
  }

  #followed(): Vector3 | undefined {
    const { setting } = this.colliderScene;
    const group = setting && givenCamera(setting, this.seat)?.follow;
    return group ? this.renderState.firstOf(group) : undefined;
  }

  // The art is asked for once the meshes have come, so that it does not hold the first picture up.
  #updateArt(): void {
    const { setting, groups } = this.follower;
    const { looks } = setting;
    if (setting !== this.#artSetting && !(looks && this.art && equals(LooksSchema, looks, this.art.looks))) {
      const source = (hash: string, signal: AbortSignal) =>
        this.#viewSource.connection.getAsset(hash, { signal });
      this.art?.close();
      this.art = looks && new Art(looks, source, this.wake);
    }
    this.#artSetting = setting;
    this.renderState.paths.setLooks(this.art?.balls, groups);
    this.colliderScene.showHidden(this.art?.lacksModel ?? false);
  }

  #findCell(): void {
    const { setting, models } = this.colliderScene;
    if (setting) this.#cell = cellOf(setting, models, this.initialBalls ?? []);
  }

  // A seat has its own camera, and after a reset or a reconnection the session may have another scene.
  #resetCameraIfNew(): boolean {
    const { replica } = this.follower;
    // The first picture frames the setting that has its meshes, even if a later one has come meanwhile.
    const { setting } = this.colliderScene;
    if (!setting || (this.initialBalls && setting !== this.follower.setting)) return false;
    const [given, seat] = [givenCamera(setting, this.seat), this.seat?.name];
    const cameraKey = JSON.stringify([given?.position, given?.target, given?.follow, seat]);
    const before = this.#framedFor;
    const restarted = replica.epoch !== before?.epoch;
    if (cameraKey === before?.cameraKey && (this.#userMovedCamera || !restarted)) return false;
    this.#framedFor = { cameraKey, seat, epoch: replica.epoch };
    this.initialBalls = [...this.renderState.balls(FRAMING_SAMPLE)];
    this.#framedModels = this.colliderScene.models;
    this.#findCell();
    this.resetCamera(before !== undefined && before.seat === seat && before.cameraKey !== cameraKey);
    return true;
  }
}
