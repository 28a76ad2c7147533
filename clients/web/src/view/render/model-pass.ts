// Draws the models of a scene's Looks, and their shadows.
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  ClampToEdgeWrapping,
  Group,
  LinearFilter,
  type Material,
  Matrix4,
  Mesh,
  MirroredRepeatWrapping,
  NearestFilter,
  RepeatWrapping,
  Texture,
  type Vector3,
} from "three";
import type { SceneryPart } from "../../files/gltf/scenery.js";
import type { Model } from "../../gen/carom/v1/scene_pb.js";
import type { ColliderModel } from "../colliders/collider-model.js";
import { orientationOf, vectorOf } from "../geometry/vectors.js";
import type { Art, LoadedModel } from "../looks/art.js";
import { MODEL_FRAGMENT, MODEL_VERTEX } from "./model-shaders.js";
import { type FrameUniforms, shaderMaterial, TRANSLUCENT, unculled } from "./shading.js";

const WRAPS = { repeat: RepeatWrapping, clamp: ClampToEdgeWrapping, mirror: MirroredRepeatWrapping };
const ANISOTROPY = 4; // A table is seen at a slant.

// The triangles of one material on the GPU, which every placement of their model shares.
interface GpuPart {
  geometry: BufferGeometry;
  lit: Material;
  shadow?: Material;
  texture?: Texture;
}

interface Placement {
  /** The name of the collider that it rides on, or empty. */
  collider: string;
  /** From the model's own coordinates to the collider's frame, or else to the world. */
  transform: Matrix4;
  /** In the model's own coordinates. */
  bounds: Box3;
  meshes: Mesh[];
}

// The textures of one image share its place on the GPU, as clones of one in `originals`.
function textureOf({ material: { texture } }: SceneryPart, originals: ReadonlyMap<number, Texture>) {
  const original = texture && originals.get(texture.image);
  if (!original) return undefined;
  const [wrapS, wrapT] = texture.wrap.map((wrap) => WRAPS[wrap]);
  const magFilter = texture.isBlocky ? NearestFilter : LinearFilter;
  return Object.assign(original.clone(), { wrapS, wrapT, magFilter, anisotropy: ANISOTROPY, flipY: false });
}

function upload({ parts, images }: LoadedModel, frame: FrameUniforms): GpuPart[] {
  const originals = new Map([...images].map(([index, image]) => [index, new Texture(image)]));
  return parts.map((part) => {
    const geometry = new BufferGeometry()
      .setIndex(new BufferAttribute(part.triangles, 1))
      .setAttribute("position", new BufferAttribute(part.positions, 3))
      .setAttribute("normal", new BufferAttribute(part.normals, 3))
      .setAttribute("color", new BufferAttribute(part.colors, 4))
      .setAttribute("uv", new BufferAttribute(part.uvs, 2));
    geometry.computeBoundingBox();
    const { alphaCutoff, blends } = part.material;
    const texture = textureOf(part, originals);
    const uniforms = { ...frame, baseTexture: { value: texture }, alphaCutoff: { value: alphaCutoff } };
    const defines = { TEXTURED: texture !== undefined, MASKED: alphaCutoff > 0, BLENDED: blends };
    const material = (parameters: object) =>
      shaderMaterial(MODEL_VERTEX, MODEL_FRAGMENT, uniforms, parameters);
    return {
      geometry,
      texture,
      lit: material({ defines, ...(blends && TRANSLUCENT) }),
      shadow: blends ? undefined : material({ defines: { ...defines, SHADOW: true }, colorWrite: false }),
    };
  });
}

export class ModelPass {
  readonly models = new Group();
  readonly shadows = new Group();
  /** Of all that was drawn last, in the world. */
  readonly bounds = new Box3();
  readonly #parts = new Map<string, GpuPart[]>();
  #placements: Placement[] = [];
  #art?: Art;

  constructor(private readonly frame: FrameUniforms) {}

  update(art: Art | undefined, colliders: readonly ColliderModel[], eye: Vector3): void {
    if (art !== this.#art) this.dispose();
    this.#art = art;
    if (art && art.models.size > this.#parts.size) this.#addNew(art);
    this.bounds.makeEmpty();
    const fromEye = new Matrix4().makeTranslation(-eye.x, -eye.y, -eye.z);
    for (const { collider: name, transform, bounds, meshes } of this.#placements) {
      const frame = name ? colliders.find(({ collider }) => collider.name === name)?.frame : new Matrix4();
      for (const mesh of meshes) mesh.visible = frame !== undefined;
      if (!frame) continue;
      const toWorld = frame.clone().multiply(transform);
      this.bounds.union(bounds.clone().applyMatrix4(toWorld));
      for (const mesh of meshes) {
        mesh.matrix.multiplyMatrices(fromEye, toWorld);
        mesh.matrixWorldNeedsUpdate = true;
      }
    }
  }

  dispose(): void {
    for (const { geometry, lit, shadow, texture } of [...this.#parts.values()].flat())
      for (const resource of [geometry, lit, shadow, texture]) resource?.dispose();
    this.#parts.clear();
    this.#placements = [];
    this.models.clear();
    this.shadows.clear();
  }

  #addNew({ models, looks }: Art): void {
    for (const [hash, loaded] of models) {
      if (this.#parts.has(hash)) continue;
      const parts = upload(loaded, this.frame);
      this.#parts.set(hash, parts);
      for (const model of looks.models) if (model.asset?.hash === hash) this.#place(model, parts);
    }
  }

  #place({ position, rotation, scale, collider }: Model, parts: readonly GpuPart[]): void {
    const transform = new Matrix4().compose(vectorOf(position), orientationOf(rotation), vectorOf(scale, 1));
    const bounds = parts.reduce((all, { geometry }) => all.union(geometry.boundingBox!), new Box3());
    const lit = parts.map(({ geometry, lit }) => unculled(new Mesh(geometry, lit), lit.transparent ? 2 : 0));
    const casters = parts.flatMap(({ geometry, shadow }) =>
      shadow ? unculled(new Mesh(geometry, shadow)) : [],
    );
    for (const mesh of lit) this.models.add(mesh);
    for (const mesh of casters) this.shadows.add(mesh);
    this.#placements.push({ collider, transform, bounds, meshes: [...lit, ...casters] });
  }
}
