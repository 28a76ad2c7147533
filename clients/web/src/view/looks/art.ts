// The textures and models of a scene's Looks. They are fetched in turn, while the scene is already on show.
import type { Scenery, SceneryPart } from "../../files/gltf/scenery.js";
import type { Looks } from "../../gen/carom/v1/scene_pb.js";
import { CaromError, Code } from "../../lib/index.js";
import { BALL_TEXTURE_HEIGHT, BALL_TEXTURE_WIDTH, BallLooks, MAX_BALL_TEXTURES } from "./ball-looks.js";
import { decodeImage, paintPixels, pixelCountOf } from "./image.js";

// Of all of a scene's models together. A model that is placed twice counts its triangles twice.
const MAX_TRIANGLES = 4_000_000;
const MAX_PIXELS = 64 << 20;
const RETRY_MS = 2000;

export type AssetSource = (hash: string, signal: AbortSignal) => Promise<Uint8Array>;

export interface LoadedModel {
  readonly parts: readonly SceneryPart[];
  /** By their indices in the file. One that could not be decoded is missing. */
  readonly images: ReadonlyMap<number, ImageBitmap>;
}

export class Art {
  readonly balls: BallLooks;
  /** The pixels of those of `balls.textures` that have come, by index. */
  readonly ballTextures = new Map<number, Uint8Array>();
  /** Those that have come, by hash. */
  readonly models = new Map<string, LoadedModel>();
  /** Rises whenever anything here changes. */
  revision = 0;
  /** Whether some model will never come. */
  lacksModel = false;
  /** What could not be shown, and why. It is set once all else has come. */
  problem?: string;

  readonly #closing = new AbortController();
  readonly #problems: string[] = [];
  #triangles = 0;
  #pixels = 0;

  constructor(
    readonly looks: Looks,
    private readonly source: AssetSource,
    private readonly onChange: () => void,
  ) {
    this.balls = new BallLooks(looks.balls);
    void this.#load();
  }

  close(): void {
    this.#closing.abort();
  }

  async #load(): Promise<void> {
    const modelHashes = this.looks.models.map(({ asset }) => asset?.hash ?? "");
    for (const hash of new Set(modelHashes)) {
      const uses = modelHashes.filter((each) => each === hash).length;
      const name = `model ${modelHashes.indexOf(hash) + 1}`;
      await this.#attempt(name, () => this.#loadModel(hash, name, uses));
      this.lacksModel ||= !this.models.has(hash);
      this.#announce();
    }
    for (const [index, hash] of this.balls.textures.entries()) {
      const look = this.looks.balls.findIndex(({ texture }) => texture?.hash === hash);
      await this.#attempt(`the texture of ball look ${look + 1}`, () => this.#loadBallTexture(hash, index));
      this.#announce();
    }
    const [first, ...more] = this.#problems;
    this.problem = first && first + (more.length > 0 ? ` (and ${more.length} more)` : "");
    if (this.problem) this.#announce();
  }

  #announce(): void {
    this.revision++;
    this.onChange();
  }

  async #attempt(name: string, load: () => Promise<void>): Promise<void> {
    try {
      await load();
    } catch (error) {
      this.#problems.push(`${name}: ${(error as Error).message}`);
    }
  }

  // An outage is no fault of the art, so it is waited out.
  async #fetch(hash: string): Promise<Uint8Array> {
    for (;;) {
      try {
        return await this.source(hash, this.#closing.signal);
      } catch (error) {
        if (!(error instanceof CaromError && error.code === Code.Unavailable)) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  async #loadBallTexture(hash: string, index: number): Promise<void> {
    if (index >= MAX_BALL_TEXTURES) throw new Error(`passes the limit of ${MAX_BALL_TEXTURES} in a scene`);
    const image = await decodeImage(await this.#fetch(hash));
    const size = [BALL_TEXTURE_WIDTH, BALL_TEXTURE_HEIGHT] as const;
    this.ballTextures.set(
      index,
      paintPixels(...size, (context) => context.drawImage(image, 0, 0, ...size)),
    );
    image.close();
  }

  async #loadModel(hash: string, name: string, uses: number): Promise<void> {
    const [file, { readScenery }] = await Promise.all([
      this.#fetch(hash),
      import("../../files/gltf/scenery.js"),
    ]);
    const scenery = await readScenery(file);
    const triangles = uses * scenery.parts.reduce((sum, part) => sum + part.triangles.length / 3, 0);
    if (this.#triangles + triangles > MAX_TRIANGLES)
      throw new Error(`passes the limit of ${MAX_TRIANGLES} triangles in a scene`);
    this.#triangles += triangles;
    this.models.set(hash, { parts: scenery.parts, images: await this.#decodeImages(scenery, name) });
  }

  async #decodeImages(scenery: Scenery, name: string): Promise<Map<number, ImageBitmap>> {
    const images = new Map<number, ImageBitmap>();
    for (const index of new Set(scenery.parts.flatMap(({ material }) => material.texture?.image ?? []))) {
      await this.#attempt(`image ${index + 1} of ${name}`, async () => {
        const file = scenery.image(index);
        const pixels = this.#pixels + pixelCountOf(file);
        if (pixels > MAX_PIXELS) throw new Error(`passes the limit of ${MAX_PIXELS} pixels in a scene`);
        this.#pixels = pixels;
        images.set(index, await decodeImage(file));
      });
    }
    return images;
  }
}
