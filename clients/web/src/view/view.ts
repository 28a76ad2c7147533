// Draws a session on a canvas, and turns the pointer's gestures into views, spawns and a seat's moves.
import { Vector3 } from "three";
import type { Connection, Follower, Player, Spawn } from "../lib/index.js";
import { type Camera, type Insets, Viewport } from "./camera/camera.js";
import { type SpawnSettings, spawnUnder, typicalSpawn } from "./input/click-spawn.js";
import { GestureReader, type Pull, readGestures } from "./input/gestures.js";
import type { SeatInput } from "./input/seat-input.js";
import { LabelLayer } from "./overlays/label-layer.js";
import { sensorLabels } from "./overlays/labels.js";
import { Renderer } from "./render/renderer.js";
import { SessionView } from "./session-view.js";
import { FramePace } from "./state/frame-pace.js";
import { DEFAULT_RENDER_SETTINGS, type RenderSettings } from "./state/render-settings.js";

const CONTEXT_LOST = "The browser has taken the graphics away. The picture returns when it gives them back.";

export interface ViewListener {
  /** The meshes have come and the scene is framed. `spawnSettings` are now those of a typical ball. */
  onReady?(): void;
  /** A click or a tap by someone without a seat. The page sends the command, if it may. */
  onSpawn?(spawn: Spawn): void;
  /** Why the picture is incomplete or frozen, or undefined once it no longer is. */
  onError?(message: string | undefined): void;
  /** Some of the scene's art cannot be shown, and the scene is drawn without that. */
  onArtProblem?(message: string): void;
}

/** Draws only when something has changed, and requests no animation frames otherwise. */
export class View {
  /** What a click spawns. It is set to a typical ball just before `onReady`. */
  spawnSettings: SpawnSettings = { count: 1, radius: 0.05, speed: 0, group: "" };
  framesDrawn = 0;

  readonly #renderer: Renderer;
  readonly #labels: LabelLayer;
  readonly #gestures: GestureReader;
  readonly #resizes = new ResizeObserver(() => this.#resize());
  readonly #lifetime = new AbortController();
  readonly #pace = new FramePace();
  #sessionView?: SessionView;
  #settings = DEFAULT_RENDER_SETTINGS;
  #insets: Partial<Insets> = {};
  #frameRequest?: number;
  #dirty = true;
  #contextLost = false;
  #error?: string;
  #artProblem?: string;

  /** The page's styles must size the canvas. Throws NoWebGlError. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly listener: ViewListener = {},
  ) {
    this.#renderer = new Renderer(canvas);
    this.#labels = new LabelLayer(canvas);
    this.#gestures = new GestureReader({
      point: (pixel) => this.input?.point(pixel),
      // While seated, the left button and a single finger play, and do not move the camera.
      drag: (pixels) =>
        this.#sessionView?.seat ? this.#redraw() : this.#moveCamera((camera) => camera.orbit(pixels)),
      secondaryDrag: (pixels) =>
        this.#moveCamera((camera) => camera[this.#sessionView?.seat ? "orbit" : "pan"](pixels)),
      // A player cannot pan back, so the target stays put.
      zoom: (factor, middle) =>
        this.#moveCamera((camera) => camera.zoom(factor, this.#sessionView?.seat ? undefined : middle)),
      release: (pull, clicked) => this.#release(pull, clicked),
    });
    const { signal } = this.#lifetime;
    readGestures(canvas, this.#gestures, signal);
    canvas.addEventListener("webglcontextlost", () => this.#onContextChange(true), { signal });
    canvas.addEventListener("webglcontextrestored", () => this.#onContextChange(false), { signal });
    this.#resizes.observe(canvas);
    this.#watchPixelRatio();
    this.#clear();
  }

  /** Takes the sticks and the spin of a seated player. */
  get input(): SeatInput | undefined {
    return this.#sessionView?.input;
  }

  /** Whether the latest picture came from the player's own run of the physics. */
  get isPredicting(): boolean {
    return this.#sessionView?.renderState.isForecast ?? false;
  }

  /** Whether the scene has its meshes and is framed. */
  get ready(): boolean {
    return this.#sessionView?.initialBalls !== undefined;
  }

  /**
   * Displays a stream. With a seated player, the pointer plays. On a switch to another stream of the same
   * session, the old picture stays until the new one has a frame.
   */
  show(source: Follower | Player | undefined, connection: Connection): void {
    const session = source && ("session" in source ? source.session : source.follower.session);
    if (source && this.#sessionView && this.#sessionView.follower.session === session) {
      this.#sessionView.attach({ source, connection });
    } else {
      this.#sessionView?.close();
      this.#sessionView =
        source && new SessionView({ source, connection }, this.#viewport(), () => this.#requestFrame());
      this.#clear();
    }
    this.#redraw();
  }

  setRenderSettings(changes: Partial<RenderSettings>): void {
    this.#settings = { ...this.#settings, ...changes };
    this.#redraw();
  }

  setInsets(insets: Partial<Insets>): void {
    this.#insets = insets;
    this.#resize();
  }

  /** Returns to the opening view. */
  resetCamera(): void {
    this.#sessionView?.resetCamera();
    this.#redraw();
  }

  /** Where a point of the scene appears, in CSS pixels of the canvas, if it is in view. */
  project(point: ArrayLike<number>): { x: number; y: number } | undefined {
    const pixel = this.ready ? this.#sessionView?.camera.pixelOf(new Vector3().fromArray(point)) : undefined;
    return pixel && { x: pixel.x, y: pixel.y };
  }

  /** Frees the GPU's resources. The stream stays open. */
  dispose(): void {
    this.#lifetime.abort();
    this.#resizes.disconnect();
    this.#sessionView?.close();
    this.#sessionView = undefined;
    cancelAnimationFrame(this.#frameRequest ?? 0);
    this.#labels.dispose();
    this.#renderer.dispose();
  }

  #viewport(): Viewport {
    return new Viewport(this.canvas.clientWidth || 1, this.canvas.clientHeight || 1, this.#insets);
  }

  #resize(): void {
    this.#sessionView?.resize(this.#viewport());
    this.#labels.fit();
    this.#redraw();
  }

  // A window that moves to another screen keeps its size in CSS pixels.
  #watchPixelRatio(): void {
    const onChange = () => {
      this.#redraw();
      this.#watchPixelRatio();
    };
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", onChange, { once: true, signal: this.#lifetime.signal });
  }

  #onContextChange(lost: boolean): void {
    this.#contextLost = lost;
    if (!lost) this.#renderer.restore();
    this.#redraw();
  }

  #moveCamera(change: (camera: Camera) => void): void {
    this.#sessionView?.moveCamera(change);
    this.#redraw();
  }

  #release(pull: Pull, clicked: boolean): void {
    const sessionView = this.#sessionView;
    if (!sessionView?.colliderScene.setting || !this.ready) return;
    const { setting, models, cutaway } = sessionView.colliderScene;
    if (sessionView.seat) {
      sessionView.input?.release(pull);
      this.#redraw();
    } else if (clicked) {
      const balls = sessionView.sampleBalls();
      this.listener.onSpawn?.(
        spawnUnder(pull.from, sessionView.camera, this.spawnSettings, { setting, models, cutaway, balls }),
      );
    }
  }

  #redraw(): void {
    this.#dirty = true;
    this.#requestFrame();
  }

  #requestFrame(): void {
    if (!this.#lifetime.signal.aborted)
      this.#frameRequest ??= requestAnimationFrame((time) => this.#onAnimationFrame(time));
  }

  #onAnimationFrame(time: number): void {
    this.#frameRequest = undefined;
    const sessionView = this.#sessionView;
    this.#reportError(this.#contextLost ? CONTEXT_LOST : sessionView?.colliderScene.error);
    this.#reportArtProblem(sessionView?.art?.problem);
    if (!sessionView) return;
    const wasReady = this.ready;
    sessionView.input?.update();
    const changed = sessionView.advance(this.#settings);
    if ((changed || this.#dirty) && sessionView.isLoaded && !this.#contextLost) this.#draw(sessionView);
    if (changed || sessionView.needsAnotherFrame) this.#requestFrame();
    this.#pace.note(time, changed && sessionView.isLoaded);
    if (wasReady || !sessionView.initialBalls) return;
    this.spawnSettings = typicalSpawn(sessionView.initialBalls, sessionView.camera);
    this.listener.onReady?.();
  }

  #draw(sessionView: SessionView): void {
    const { camera, colliderScene, renderState, follower } = sessionView;
    this.#renderer.draw({
      camera,
      models: colliderScene.drawn,
      carriers: colliderScene.models,
      art: sessionView.art,
      cutaway: colliderScene.cutaway,
      paths: renderState.paths,
      balls: renderState.balls(),
      shadows: this.#settings.shadows,
      spinMarks: this.#settings.spinMarks,
      economy: this.#pace.isSlow,
      drawOverlays: (sink) => sessionView.drawOverlays(sink, this.#settings, this.#gestures.pull),
    });
    this.#labels.show(
      this.#settings.labels ? sensorLabels(colliderScene.models, follower.sensors) : [],
      camera,
    );
    this.#dirty = false;
    this.framesDrawn++;
  }

  #clear(): void {
    this.#renderer.clear();
    this.#labels.clear();
  }

  #reportArtProblem(problem: string | undefined): void {
    if (problem !== undefined && problem !== this.#artProblem) this.listener.onArtProblem?.(problem);
    this.#artProblem = problem;
  }

  #reportError(error: string | undefined): void {
    if (error === this.#error) return;
    this.#error = error;
    this.listener.onError?.(error);
  }
}
