// Turns what the pointer does into what a seat may do.
//
// The pointer works in a plane. It is the right's own; or else it lies across the axis in which the seat's
// region is flat; or else across the plane lock; or else across gravity; or else, as also if the camera sees
// the last three edge on, across the axis that is nearest to the line of sight.
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { Box3, Plane, type Vector2, type Vector2Like, Vector3 } from "three";
import {
  type Intent,
  IntentSchema,
  type MoveIntent,
  MoveIntentSchema,
} from "../../gen/carom/v1/intent_pb.js";
import {
  type Control,
  type PlaceRight,
  type Region,
  type Seat,
  type SpawnRight,
  type StrikeRight,
} from "../../gen/carom/v1/scene_pb.js";
import type { Setting } from "../../gen/carom/v1/state_pb.js";
import type { IntentKind } from "../../lib/index.js";
import type { Camera } from "../camera/camera.js";
import type { ColliderModel } from "../colliders/collider-model.js";
import { along, AXES, type Ball, directionOf, UP, vectorOf } from "../geometry/vectors.js";
import type { Pull } from "./gestures.js";

const FULL_PULL = 0.25; // A pull of this share of the viewport's span has full power.
// The same for a strike within a plane, whose power grows as the square of the pull. A soft shot then has a
// pull that is long enough to aim with.
const FULL_PULL_IN_PLANE = 0.4;
const MIN_FACING = 0.1; // The sine of the angle below which a plane is seen edge on.
const GRAB_PIXELS = 12; // A pull that starts this near a ball's rim grabs it.
const CANCEL_PIXELS = 5; // A pull that ends this near its start strikes nothing.

export interface Shot {
  intent: Intent;
  /** The aiming line, which grows with the power. For a ball that is placed: its old and new places. */
  from: Vector3;
  to: Vector3;
  /** Of a ball that is placed: its outline, and the region that its centre must stay in. */
  placing?: { radius: number; normal: Vector3; region: Box3 };
}

interface Target<Right> {
  ball: Ball;
  right: Right;
  /** The pointer's distance from the ball's rim. Infinite for a ball that is out of sight. */
  pixelsAway: number;
}

const boxOf = (region?: Region) =>
  new Box3(vectorOf(region?.min, -Infinity), vectorOf(region?.max, Infinity));
const intentOf = (kind: MessageInitShape<typeof IntentSchema>["kind"]) => create(IntentSchema, { kind });
const isFor = (ball: Ball) => (right: { group: string }) => (right.group || "default") === ball.group;

/** The first of the seat's colliders that has a speed, and that no binding works. */
function pointerControl({ colliders, bindings }: Seat): Control | undefined {
  const bound = bindings.flatMap(({ press }) =>
    press?.kind.case === "drive" || press?.kind.case === "move"
      ? [press.kind.value.collider || colliders[0]?.name]
      : [],
  );
  return colliders.find(({ name, maxSpeed }) => maxSpeed > 0 && !bound.includes(name));
}

export class PlayerInput {
  /** `may` tells which kinds of intent the seat may send just now. */
  constructor(
    private readonly setting: Setting,
    private readonly seat: Seat,
    private readonly camera: Camera,
    private readonly may: (kind: IntentKind) => boolean = () => true,
  ) {}

  /** Sends the collider that the pointer works to under the pointer. */
  move(pointer: Vector2, models: readonly ColliderModel[]): MoveIntent | undefined {
    const control = pointerControl(this.seat);
    const model = control && models.find(({ collider }) => collider.name === control.name);
    const point = model && this.#pointWithin(pointer, boxOf(control.region), model.position);
    return point && create(MoveIntentSchema, { collider: control.name, position: point.toArray() });
  }

  /**
   * A pull that starts on a ball that may be placed drags it. Any other works like a slingshot. It strikes
   * the ball that is nearest to its start, of those that the seat may strike. A seat that may spawn does that
   * instead, unless the pull starts on such a ball. `spin` is a point of the ball's face, in the unit circle.
   */
  aim(pull: Pull, allBalls: Iterable<Ball>, spin: Vector2Like = { x: 0, y: 0 }): Shot | undefined {
    const places = this.may("place") ? this.seat.places : [];
    const strikes = this.may("strike") ? this.seat.strikes : [];
    const balls = places.length + strikes.length > 0 ? [...allBalls] : [];
    const placed = this.#nearest(pull.from, balls, (ball) => places.find(isFor(ball)));
    if (placed && placed.pixelsAway <= GRAB_PIXELS) return this.#aimPlace(pull, placed);
    const struck = this.#nearest(pull.from, balls, (ball) => {
      const right = strikes.find(isFor(ball));
      return right && boxOf(right.region).containsPoint(ball.position) ? right : undefined;
    });
    const grabbed = struck !== undefined && struck.pixelsAway <= GRAB_PIXELS;
    if (this.seat.spawns.length > 0 && this.may("spawn") && !grabbed)
      return this.#aimSpawn(pull, this.seat.spawns[0]);
    return struck && this.#aimStrike(pull, struck, spin);
  }

  /** What a stick asks of a group's right to steer. `stick` is in the unit circle, with y up the screen. */
  steer(group: string, stick: Vector2Like): Intent | undefined {
    const { steers } = this.seat;
    const right = group === "" ? steers.at(0) : steers.find((each) => (each.group || "default") === group);
    if (!right) return undefined;
    const { planeLock, gravity } = this.setting;
    const normal =
      directionOf(right.plane) ?? directionOf(planeLock) ?? directionOf(gravity) ?? this.camera.back;
    const push = this.#asSeen(stick, normal);
    // A ball rolls on the side that gravity presses it to.
    const roll = this.#upward(normal).cross(push);
    const [force, torque] = [push.multiplyScalar(right.maxForce), roll.multiplyScalar(right.maxTorque)];
    return intentOf({ case: "steer", value: { group, force: force.toArray(), torque: torque.toArray() } });
  }

  // The normal, turned against gravity, or else towards the camera.
  #upward(normal: Vector3): Vector3 {
    const side = -normal.dot(vectorOf(this.setting.gravity)) || normal.dot(this.camera.back) || 1;
    return normal.clone().multiplyScalar(Math.sign(side));
  }

  // Lays the screen's right and up into a plane, keeping lengths. Up the screen is away from a level camera.
  #asSeen({ x, y }: Vector2Like, normal: Vector3): Vector3 {
    const { right, up, back } = this.camera;
    const across = right.clone().projectOnPlane(normal);
    if (across.length() < MIN_FACING) across.copy(back).negate().projectOnPlane(normal);
    const ahead = normal.clone().cross(across.normalize());
    const isEdgeOn = Math.abs(ahead.dot(up)) < MIN_FACING;
    const side = Math.sign(isEdgeOn ? -ahead.dot(back) : ahead.dot(up));
    return along(across.multiplyScalar(x), ahead, side * y);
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
  #pointWithin(pixel: Vector2, region: Box3, near: Vector3): Vector3 | undefined {
    const plane = this.#planeThrough(region.clampPoint(near, new Vector3()), region);
    return this.camera.rayThrough(pixel).intersectPlane(plane, new Vector3())?.clamp(region.min, region.max);
  }

  // The shot's vector, with a length from 0 to 1. Seen at the ball it is opposite to the pull, wherever on
  // the screen that is made, even above the horizon.
  #powerOf(pull: Pull, from: Vector3, plane?: Vector3): Vector3 {
    const normal = plane ?? this.#planeThrough(from, boxOf()).normal;
    const { right, up, eye, viewport } = this.camera;
    const [x, y] = [pull.from.x - pull.to.x, pull.to.y - pull.from.y];
    const sight = from.clone().sub(eye).normalize();
    const onScreen = along(right.multiplyScalar(x), up, y);
    const facing = normal.dot(sight);
    const direction =
      Math.abs(facing) < MIN_FACING
        ? this.#asSeen({ x, y }, normal)
        : along(onScreen, sight, -normal.dot(onScreen) / facing);
    const fullPull = (plane ? FULL_PULL_IN_PLANE : FULL_PULL) * viewport.span;
    return direction.setLength(Math.min(Math.hypot(x, y) / fullPull, 1));
  }

  #shot(intent: Intent, from: Vector3, power: Vector3): Shot {
    const { viewport, eye, focalLength } = this.camera;
    const fullLength = (FULL_PULL * viewport.span * from.distanceTo(eye)) / focalLength;
    return { intent, from, to: along(from, power, fullLength) };
  }

  // A ball that is out of sight counts only if it is the only one.
  #nearest<Right>(
    pointer: Vector2,
    balls: Ball[],
    rightTo: (ball: Ball) => Right | undefined,
  ): Target<Right> | undefined {
    const { eye, focalLength } = this.camera;
    let nearest: Target<Right> | undefined;
    let count = 0;
    for (const ball of balls) {
      const right = rightTo(ball);
      if (right === undefined) continue;
      count++;
      const toCentre = this.camera.pixelOf(ball.position)?.distanceTo(pointer) ?? Infinity;
      const pixelsAway = toCentre - (ball.radius * focalLength) / ball.position.distanceTo(eye);
      if (!nearest || pixelsAway < nearest.pixelsAway) nearest = { ball, right, pixelsAway };
    }
    return count > 1 && nearest?.pixelsAway === Infinity ? undefined : nearest;
  }

  #aimPlace(pull: Pull, { ball, right }: Target<PlaceRight>): Shot | undefined {
    const region = boxOf(right.region);
    const to = this.#pointWithin(pull.to, region, ball.position);
    // A mere tap leaves the ball where it is.
    if (!to || pull.to.equals(pull.from)) return undefined;
    const intent = intentOf({ case: "place", value: { particle: BigInt(ball.id), position: to.toArray() } });
    const { normal } = this.#planeThrough(to, region);
    return { intent, from: ball.position, to, placing: { radius: ball.radius, normal, region } };
  }

  #aimStrike(pull: Pull, { ball, right }: Target<StrikeRight>, spin: Vector2Like): Shot | undefined {
    if (pull.from.distanceTo(pull.to) <= CANCEL_PIXELS) return undefined;
    const plane = directionOf(right.plane);
    const power = this.#powerOf(pull, ball.position, plane);
    // The ball's face is the one that the cue sees, from behind.
    const ahead = power.clone().normalize();
    const across = ahead
      .clone()
      .cross(this.#upward(plane ?? directionOf(this.setting.gravity) ?? UP))
      .normalize();
    const offset = along(across.clone().multiplyScalar(spin.x), across.cross(ahead), spin.y);
    const value = {
      particle: BigInt(ball.id),
      impulse: power
        .clone()
        .multiplyScalar(right.maxImpulse * (plane ? power.length() : 1))
        .toArray(),
      offset: offset.multiplyScalar((right.maxOffset ?? 0) * ball.radius).toArray(),
    };
    return this.#shot(intentOf({ case: "strike", value }), ball.position, power);
  }

  #aimSpawn(pull: Pull, { particle, region, maxSpeed }: SpawnRight): Shot {
    const home = vectorOf(particle?.position);
    const from = (region && this.#pointWithin(pull.from, boxOf(region), home)) ?? home;
    const power = this.#powerOf(pull, from);
    const value = {
      position: region ? from.toArray() : [],
      velocity: power.clone().multiplyScalar(maxSpeed).toArray(),
    };
    return this.#shot(intentOf({ case: "spawn", value }), from, power);
  }
}

/** Tells a player what the mouse, or a finger, does with the rights that are on. */
export function pointerHints(seat: Seat, touch: boolean, may: (kind: IntentKind) => boolean): string[] {
  const control = pointerControl(seat);
  const places = seat.places.length > 0 && may("place");
  return [
    control && may("move") && `${touch ? "Your finger" : "The mouse"} moves ${control.name}`,
    places && "Drag the ball to place it",
    seat.strikes.length > 0 && may("strike") && `Pull back${places ? " elsewhere" : ""} and let go to strike`,
    seat.spawns.length > 0 && may("spawn") && `${touch ? "Tap" : "Click"} to spawn, or pull back to throw`,
  ].filter((hint) => typeof hint === "string");
}
