// Carom's client library for the web. docs/games/web-library.md is its manual.
export { create, fromJson, toJson } from "@bufbuild/protobuf";

export * from "../gen/carom/v1/arrays_pb.js";
export * from "../gen/carom/v1/assets_pb.js";
export * from "../gen/carom/v1/command_pb.js";
export * from "../gen/carom/v1/intent_pb.js";
export * from "../gen/carom/v1/lobby_pb.js";
export * from "../gen/carom/v1/meshes_pb.js";
export * from "../gen/carom/v1/query_pb.js";
export * from "../gen/carom/v1/scene_pb.js";
export * from "../gen/carom/v1/sessions_pb.js";
export * from "../gen/carom/v1/state_pb.js";
export * from "../gen/carom/v1/step_many_pb.js";
export * from "../gen/carom/v1/streams_pb.js";

export { Follower, type FollowOptions, type FollowState, type Instant } from "./follower/follower.js";
export type { Quaternion, Vec3 } from "./math/vectors.js";
export { Player, type PlayerOptions } from "./player/player.js";
export type { Course, PredictionFigures, Preview } from "./player/predictor.js";
export type { IntentKind } from "./player/rights.js";
export { asPlaced, ColliderTracks, type MovingCollider } from "./replica/collider-tracks.js";
export { Changes, NO_COLOR, type Rules } from "./replica/decoder.js";
export { type ParticleState, Path, type Weights, weightsAfter } from "./replica/path.js";
export { type FrameHeader, Replica } from "./replica/replica.js";
export { assetHash, MAX_ASSET_BYTES } from "./rpc/assets.js";
export type { Call, Method, ReplyHandler } from "./rpc/call.js";
export { type CallOptions, Connection, type ConnectionOptions } from "./rpc/connection.js";
export { CaromError, Code } from "./rpc/error.js";
export { type MeshArrays, meshHash } from "./rpc/meshes.js";
export type { SessionChanges } from "./rpc/session-set.js";
export type { WebSocketConstructor, WebSocketLike } from "./rpc/socket.js";
