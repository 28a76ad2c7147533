// A session's colliders, ready to be drawn and pointed at.
import { Box3, Matrix4, Quaternion, Vector3 } from "three";
import type { Collider, Mesh } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import type { MovingCollider } from "../../lib/index.js";
import { shiftIntoCell } from "../geometry/cell.js";
import { makeSurface, type Surface } from "../geometry/surface.js";
import { capsule, cube, cylinder, square } from "../geometry/tessellation.js";
import { centreOf, directionOf, orientationOf, UP, vectorOf } from "../geometry/vectors.js";

const MIN_TRANSLATION = 1e-9; // Metres. Smoothing decays for ever, so smaller moves cause no redraw.
const MIN_ROTATION = 1e-6; // Radians; well above what rounding leaves.

export type MeshSource = (
  hash: string,
) => Promise<{ vertices: ArrayLike<number>; triangles: ArrayLike<number> }>;

interface Shape {
  kind: "plane" | "box" | "round" | "mesh";
  scale: Vector3;
  /** Shapes with the same key share their surface. */
  key: string;
  make(): Surface | Promise<Surface>;
}

// A model must stand out from the room that it is in, and both from the ground.
function colorOf({ color, sensor, absorb, shape, hollow }: Collider): number {
  if (color !== "") return parseInt(color.slice(1), 16);
  if (sensor) return absorb ? 0xff6b6b : 0x06d6a0;
  if (shape.case === "plane") return 0x585c64;
  return hollow ? 0xa8a8a8 : 0xd2c4a8;
}

/** One collider: a surface that is scaled, turned and then moved. A plane's normal is its local y. */
export class ColliderModel {
  readonly color: number;
  /** As the server has it. In periodic space the transforms and bounds are those of its image in the cell. */
  readonly position = new Vector3();
  /** The transforms between the world and the surface's own coordinates. */
  readonly toWorld = new Matrix4();
  readonly toLocal = new Matrix4();
  /** From the collider's frame, which has its position and orientation but not its scale, to the world. */
  readonly frame = new Matrix4();
  /** The bounds in the world; empty for a plane. */
  readonly bounds = new Box3();
  /** Whether the collider has rotated since it was placed. */
  hasRotated = false;
  readonly #orientation = new Quaternion();
  readonly #placed: Quaternion;
  readonly #tilt = new Quaternion();

  constructor(
    readonly id: number,
    readonly collider: Collider,
    readonly kind: Shape["kind"],
    readonly scale: Vector3,
    readonly surface: Surface,
    private readonly period: Vector3,
  ) {
    this.color = colorOf(collider);
    const { shape } = collider;
    if (shape.case === "plane") this.#tilt.setFromUnitVectors(UP, directionOf(shape.value.normal) ?? UP);
    this.#placed = orientationOf(collider.rotation);
    this.#place(vectorOf(collider.position), this.#placed);
  }

  /** Sets the pose, by default the one where the collider was placed. Returns whether it changed. */
  setPose(motion?: Pick<MovingCollider, "position" | "orientation">): boolean {
    const position = vectorOf(motion?.position ?? this.collider.position);
    const orientation = motion ? new Quaternion().fromArray(motion.orientation) : this.#placed;
    if (position.distanceTo(this.position) < MIN_TRANSLATION && orientation.equals(this.#orientation))
      return false;
    this.#place(position, orientation);
    return true;
  }

  localPoint(point: Vector3): Vector3 {
    return point.clone().applyMatrix4(this.toLocal);
  }

  #place(position: Vector3, orientation: Quaternion): void {
    this.position.copy(position);
    this.#orientation.copy(orientation);
    this.hasRotated ||= orientation.angleTo(this.#placed) > MIN_ROTATION;
    this.toWorld.compose(position, orientation.clone().multiply(this.#tilt), this.scale);
    this.toWorld.multiply(new Matrix4().makeTranslation(this.surface.origin));
    const middle = centreOf(this.surface.bounds).applyMatrix4(this.toWorld);
    const shift = shiftIntoCell(middle, this.period);
    this.toWorld.premultiply(new Matrix4().makeTranslation(shift));
    this.frame.makeRotationFromQuaternion(orientation).setPosition(shift.add(position));
    this.toLocal.copy(this.toWorld).invert();
    if (this.kind !== "plane") this.bounds.copy(this.surface.bounds).applyMatrix4(this.toWorld);
  }
}

/** The bounds of all models but the planes. */
export function boundsOf(models: readonly ColliderModel[]): Box3 {
  return models.reduce((bounds, model) => bounds.union(model.bounds), new Box3());
}

function capsuleShape(radius: number, halfHeight: number): Shape {
  const ratio = halfHeight / radius;
  const scale = new Vector3().setScalar(radius);
  return { kind: "round", scale, key: `capsule ${ratio}`, make: () => capsule(ratio) };
}

function meshShape({ hash, smooth }: Mesh, scale: Vector3, meshes: MeshSource): Shape {
  // The server measures creases on the scaled mesh. Only the proportions count, so sizes share a surface.
  const stretch = smooth > 0 ? scale.clone().divideScalar(scale.x) : undefined;
  const make = async () => {
    const { vertices, triangles } = await meshes(hash);
    return makeSurface(vertices, triangles, smooth || undefined, stretch);
  };
  return { kind: "mesh", scale, key: [hash, smooth, stretch?.toArray()].join(), make };
}

function shapeOf({ shape, scale }: Collider, meshes: MeshSource): Shape | undefined {
  switch (shape.case) {
    case "plane":
      return { kind: "plane", scale: new Vector3(1, 1, 1), key: "square", make: square };
    case "box":
      return { kind: "box", scale: vectorOf(shape.value.halfExtents, 0.5), key: "cube", make: cube };
    case "sphere":
      return capsuleShape(shape.value.radius ?? 0.5, 0);
    case "capsule":
      return capsuleShape(shape.value.radius ?? 0.5, shape.value.halfHeight ?? 0.5);
    case "cylinder": {
      const { radius = 0.5, halfHeight = 0.5 } = shape.value;
      return {
        kind: "round",
        scale: new Vector3(radius, halfHeight, radius),
        key: "cylinder",
        make: cylinder,
      };
    }
    case "mesh":
      return meshShape(shape.value, vectorOf(scale, 1), meshes);
    default: // A shape that only a newer server knows.
      return undefined;
  }
}

/** Shares each surface among its colliders, and keeps it from one setting to the next while it is used. */
export class ColliderModelBuilder {
  #surfaces = new Map<string, Surface>();

  /** Rejects as `meshes` does. Calls must not overlap. */
  async build(setting: Setting, meshes: MeshSource): Promise<ColliderModel[]> {
    const used = new Map<string, Surface>();
    const models: ColliderModel[] = [];
    const period = vectorOf(setting.periodic);
    for (const { id, collider } of setting.colliders) {
      const shape = collider && shapeOf(collider, meshes);
      if (!shape) continue;
      const surface = this.#surfaces.get(shape.key) ?? (await shape.make());
      this.#surfaces.set(shape.key, surface);
      used.set(shape.key, surface);
      if (surface.triangles.length > 0)
        models.push(new ColliderModel(id, collider, shape.kind, shape.scale, surface, period));
    }
    this.#surfaces = used;
    return models;
  }
}
