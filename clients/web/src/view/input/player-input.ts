// Turns what the pointer does into what a seat may do.
//
// The pointer works in a plane. It lies across the axis in which the seat's region is flat; or else across
// the plane lock; or else across gravity; or else, as also if the camera sees those edge on, across the axis
// that is nearest to the line of sight.
import { create } from "@bufbuild/protobuf";
import { Box3, Plane, type Vector2, Vector3 } from "three";
import {
  type Intent,
  IntentSchema,
  type MoveIntent,
  MoveIntentSchema,
} from "../../gen/carom/v1/intent_pb.js";
import type { Region, Seat, SpawnRight, StrikeRight } from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import type { Camera } from "../camera/camera.js";
import type { ColliderModel } from "../colliders/collider-model.js";
import { along, AXES, type Ball, directionOf, vectorOf } from "../geometry/vectors.js";
import type { Pull } from "./gestures.js";

const FULL_PULL = 0.25; // A pull of this share of the viewport's span has full power.
const MIN_FACING = 0.1; // The sine of the angle below which a plane is seen edge on.
const GRAB_PIXELS = 12; // A pull that starts this near a ball's rim grabs it.

export interface Shot {
  intent: Intent;
  /** The aiming line, which grows with the power. */
  from: Vector3;
  to: Vector3;
}

interface StrikeTarget {
  ball: Ball;
  right: StrikeRight;
  /** The pointer's distance from the ball's rim. */
  pixelsAway: number;
}

const boxOf = (region?: Region) =>
  new Box3(vectorOf(region?.min, -Infinity), vectorOf(region?.max, Infinity));
const firstMovableControl = (seat: Seat) => seat.colliders.find((control) => control.maxSpeed > 0);

export class PlayerInput {
  constructor(
    private readonly setting: Setting,
    private readonly seat: Seat,
    private readonly camera: Camera,
  ) {}

  /** Sends the first of the seat's colliders that has a speed to under the pointer. */
  move(pointer: Vector2, models: readonly ColliderModel[]): MoveIntent | undefined {
    const control = firstMovableControl(this.seat);
    const model = control && models.find(({ collider }) => collider.name === control.name);
    const point = model && this.#pointWithin(pointer, boxOf(control.region), model.position);
    return point && create(MoveIntentSchema, { collider: control.name, position: point.toArray() });
  }

  /**
   * A pull works like a slingshot. It strikes the ball that is nearest to its start, of those that the seat
   * may strike. A seat that may spawn does that instead, unless the pull starts on such a ball.
   */
  aim(pull: Pull, balls: Iterable<Ball>): Shot | undefined {
    const target = this.seat.strikes.length > 0 ? this.#nearestTarget(pull.from, balls) : undefined;
    const grabbed = target !== undefined && target.pixelsAway <= GRAB_PIXELS;
    if (this.seat.spawns.length > 0 && !grabbed) return this.#aimSpawn(pull, this.seat.spawns[0]);
    return target && this.#aimStrike(pull, target);
  }

  #planeThrough(point: Vector3, region: Box3): Plane {
    const sight = point.clone().sub(this.camera.eye).normalize();
    const facing = (normal: Vector3) => Math.abs(normal.dot(sight));
    const byFacing = (a: Vector3, b: Vector3) => facing(b) - facing(a);
    const flat = AXES.filter((_, i) => region.min.getComponent(i) === region.max.getComponent(i));
    const normal =
      [...flat.sort(byFacing), directionOf(this.setting.planeLock), directionOf(this.setting.gravity)].find(
        (candidate) => candidate && facing(candidate) >= MIN_FACING,
      ) ?? [...AXES].sort(byFacing)[0];
    return new Plane().setFromNormalAndCoplanarPoint(normal, point);
  }

  // Nothing if the pointer is beyond the plane's horizon.
  #pointUnder(pixel: Vector2, plane: Plane): Vector3 | undefined {
    return this.camera.rayThrough(pixel).intersectPlane(plane, new Vector3()) ?? undefined;
  }

  #pointWithin(pixel: Vector2, region: Box3, near: Vector3): Vector3 | undefined {
    const plane = this.#planeThrough(region.clampPoint(near, new Vector3()), region);
    return this.#pointUnder(pixel, plane)?.clamp(region.min, region.max);
  }

  // The shot's vector: opposite to the pull, with a length from 0 to 1.
  #powerOf(pull: Pull, from: Vector3): Vector3 {
    const plane = this.#planeThrough(from, boxOf());
    const [start, end] = [this.#pointUnder(pull.from, plane), this.#pointUnder(pull.to, plane)];
    const share = pull.from.distanceTo(pull.to) / (FULL_PULL * this.camera.viewport.span);
    return start && end ? start.sub(end).setLength(Math.min(share, 1)) : new Vector3();
  }

  #shot(intent: Intent, from: Vector3, power: Vector3): Shot {
    const { viewport, eye, focalLength } = this.camera;
    const fullLength = (FULL_PULL * viewport.span * from.distanceTo(eye)) / focalLength;
    return { intent, from, to: along(from, power, fullLength) };
  }

  #nearestTarget(pointer: Vector2, balls: Iterable<Ball>): StrikeTarget | undefined {
    const { eye, focalLength } = this.camera;
    let nearest: StrikeTarget | undefined;
    for (const ball of balls) {
      const right = this.seat.strikes.find(({ group }) => (group || "default") === ball.group);
      const pixel =
        right && boxOf(right.region).containsPoint(ball.position) && this.camera.pixelOf(ball.position);
      if (!pixel) continue;
      const pixelsAway =
        pixel.distanceTo(pointer) - (ball.radius * focalLength) / ball.position.distanceTo(eye);
      if (!nearest || pixelsAway < nearest.pixelsAway) nearest = { ball, right, pixelsAway };
    }
    return nearest;
  }

  #aimStrike(pull: Pull, { ball, right }: StrikeTarget): Shot | undefined {
    const power = this.#powerOf(pull, ball.position);
    if (power.lengthSq() === 0) return undefined;
    const impulse = power.clone().multiplyScalar(right.maxImpulse).toArray();
    const intent = create(IntentSchema, {
      kind: { case: "strike", value: { particle: BigInt(ball.id), impulse } },
    });
    return this.#shot(intent, ball.position, power);
  }

  #aimSpawn(pull: Pull, { particle, region, maxSpeed }: SpawnRight): Shot {
    const home = vectorOf(particle?.position);
    const from = (region && this.#pointWithin(pull.from, boxOf(region), home)) ?? home;
    const power = this.#powerOf(pull, from);
    const value = {
      position: region ? from.toArray() : [],
      velocity: power.clone().multiplyScalar(maxSpeed).toArray(),
    };
    return this.#shot(create(IntentSchema, { kind: { case: "spawn", value } }), from, power);
  }
}

/** Lines that tell a new player what to do with the mouse, or with a finger. */
export function hintsFor(seat: Seat, touch: boolean): string[] {
  const control = firstMovableControl(seat);
  return [
    control && `${touch ? "Your finger" : "The mouse"} moves ${control.name}`,
    seat.strikes.length > 0 && "Pull a ball back and let go to strike",
    seat.spawns.length > 0 && `${touch ? "Tap" : "Click"} to spawn, or pull back to throw`,
  ].filter((hint) => typeof hint === "string");
}
