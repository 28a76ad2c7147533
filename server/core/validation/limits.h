// Limits on clients' requests, beyond those of the physics. docs/reference/api.md lists them all.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "server/core/physics/model/limits.h"

namespace carom {

inline constexpr std::size_t kMaxSessions = 4096;
inline constexpr std::size_t kMaxNameBytes = 64;
inline constexpr std::size_t kMaxRequestIdBytes = 128;

inline constexpr std::size_t kMaxColliders = 10'000;
inline constexpr std::size_t kMaxPairs = 4096;
// A Setting travels whole, with the colliders' motions and counts, and must fit gRPC's default 4 MiB.
inline constexpr std::size_t kMaxSettingBytes = 4'000'000;

inline constexpr std::size_t kMaxQueries = 10'000;
inline constexpr std::size_t kMaxAnswerBytes = 4'000'000;
inline constexpr std::size_t kMaxOverlapParticles = 100'000;
// Tests against shapes and particles in one batch of queries: about a second, in which the session waits.
inline constexpr std::uint64_t kMaxQueryWork = 20'000'000;

inline constexpr std::size_t kMaxCommandsPerBatch = 100'000;
// Removals of a group, or of all particles: each looks at every particle.
inline constexpr std::size_t kMaxBulkRemovalsPerBatch = 256;
// Limits for each session.
inline constexpr std::size_t kMaxWaitingRequests = 4096;
inline constexpr std::size_t kMaxScheduledBatches = 4096;
inline constexpr std::size_t kMaxRequestIds = 2'000'000;
inline constexpr std::size_t kMaxKeptReplyBytes = std::size_t{16} << 20;
// The libraries repeat a change for up to 90 s from when it went out. The rest is for its way to the session.
inline constexpr std::chrono::seconds kRequestIdLifetime{120};
// This many ids are kept at any age, since a person may take any time to repeat a command.
inline constexpr std::size_t kRequestIdsAlwaysKept = 4096;
// Scheduled batches that one reply or frame names. The rest are only counted.
inline constexpr std::size_t kMaxListedFailures = 64;

inline constexpr std::uint64_t kMaxStepTicks = 1'000'000'000'000;
// Limits for StepMany. The reply's limit leaves room for what it has besides particles and events.
inline constexpr std::uint32_t kMaxManyTicks = 1'000'000;
inline constexpr std::size_t kMaxActsPerStep = 256;
inline constexpr std::size_t kMaxObservedColliders = 32;
inline constexpr std::size_t kMaxStepManyEvents = 100'000;
inline constexpr std::size_t kMaxManyFailedBatches = 4096;  // Shared out evenly among the sessions.
inline constexpr std::size_t kMaxManyReplyBytes = std::size_t{40} << 20;
// A session whose caller has gone still takes this many ticks, so that a retry finds the step whole.
inline constexpr std::uint32_t kTicksWorthFinishing = 1000;
inline constexpr double kMinTimeScale = 1e-3;
inline constexpr double kMaxTimeScale = 1e3;

// Enough to give the heaviest particle the top speed.
inline constexpr double kMaxImpulse = physics::kMaxMass * physics::kMaxSpeed;
inline constexpr double kMaxRotationDegrees = 1e6;
inline constexpr double kMaxSmoothDegrees = 89;
inline constexpr double kMinScale = 1e-9;
inline constexpr double kMaxScale = 1e9;
// As stored. Once scaled, a mesh must lie within the simulation's extent.
inline constexpr double kMaxMeshCoordinate = 1e12;

inline constexpr double kMinFrameRate = 1e-3;
inline constexpr double kMaxFrameRate = 1e4;
inline constexpr std::uint32_t kMaxEventsPerFrame = 10'000;
// Past this many unsent frames a viewer is skipped, and later gets one frame for all that it missed.
inline constexpr std::size_t kMaxQueuedFrames = 4;
// Each different view costs the session time at each of its frames, so a large session takes fewer.
inline constexpr std::size_t kMaxViews = 64;
inline constexpr std::size_t kMaxViewedParticles = 1'000'000;  // Views times particles.
inline constexpr std::size_t kViewsAlwaysAllowed = 4;
// Events kept for a viewer that may return: this many of those sent, and as many again while it is away.
inline constexpr std::size_t kMaxKeptEvents = 1024;
inline constexpr std::size_t kMaxParkedViewers = 256;
// Limits for each client but admins, so that a stranger takes little of a session's time and memory.
inline constexpr std::size_t kMaxParkedOfGuest = 8;
inline constexpr std::size_t kMaxViewsOfGuest = 2;
inline constexpr std::uint32_t kMaxGuestEventsPerFrame = 1024;
inline constexpr double kMaxGuestPlainRate = 10;
// Events about no particle have this much room of their own, so that a flood of impacts cannot hide them.
inline constexpr std::size_t kMaxExtraNotices = 256;

// A match's name is its game's name with a suffix, so a game's must be shorter than a session's.
inline constexpr std::size_t kMaxGameNameBytes = 48;
inline constexpr std::size_t kMaxLabels = 16;
inline constexpr std::size_t kMaxMetadataEntries = 64;
inline constexpr std::size_t kMaxMetadataValueBytes = 512;
inline constexpr std::size_t kMaxSeats = 64;
inline constexpr std::size_t kMaxRightsOfKind = 16;  // In one seat.
inline constexpr std::size_t kMaxSpectators = 1024;  // With a ticket.
inline constexpr std::size_t kMaxCounters = 128;
inline constexpr std::size_t kMaxRules = 256;
inline constexpr std::size_t kMaxBindings = 32;  // In one seat.
inline constexpr std::size_t kMaxKeysOfBinding = 16;
// A status, a line of help, or a player's message.
inline constexpr std::size_t kMaxLineBytes = 200;
inline constexpr std::size_t kMaxCardRows = 20;
inline constexpr std::size_t kMaxCardColumns = 24;
// A counter stays exact as a double, in JSON and in a browser.
inline constexpr std::int64_t kMaxCount = 1'000'000'000'000'000;
// Removals and respawns that rules have put off. Past this, they happen at once.
inline constexpr std::size_t kMaxDeferred = 65'536;
inline constexpr double kMinActRate = 1e-6;
inline constexpr double kMaxActRate = 1e4;
inline constexpr double kMinWaitSeconds = 0.01;
inline constexpr double kMaxGraceSeconds = 3600;
inline constexpr double kMaxIdleSeconds = 1e9;

// Limits for a scene's script. A run is all its calls in one tick.
inline constexpr std::size_t kMaxScriptBytes = std::size_t{256} << 10;
inline constexpr std::uint64_t kMaxScriptSteps = 2'000'000;
inline constexpr std::size_t kMaxScriptMemory = std::size_t{16} << 20;
inline constexpr std::size_t kMaxScriptStringBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMaxScriptStateBytes = std::size_t{64} << 10;
inline constexpr int kMaxScriptStateDepth = 32;
inline constexpr std::size_t kMaxScriptCommands = 1024;
inline constexpr std::size_t kMaxScriptTimers = 256;
inline constexpr std::size_t kMaxScriptEvents = 10'000;
// Events that wait for a script, as they do while it fails. Later ones are dropped.
inline constexpr std::size_t kMaxScriptInbox = 2 * kMaxScriptEvents;
inline constexpr std::size_t kMaxPrintedLines = 32;
inline constexpr std::size_t kMaxPrintedBytes = 512;

// Limits for each seat. The seconds are simulated ones.
inline constexpr std::size_t kMaxWaitingInputs = 256;
inline constexpr std::size_t kMaxKeptAcks = 256;
inline constexpr double kMaxInputLeadSeconds = 1;
inline constexpr double kMaxInputLatenessSeconds = 0.5;

// What things count for in the memory budget: generous estimates, in bytes.
inline constexpr std::size_t kSessionBytes = std::size_t{128} << 10;
inline constexpr std::size_t kParticleBytes = 1024;
inline constexpr std::size_t kColliderBytes = 2048;
inline constexpr std::size_t kImageBytes = 1536;  // Of a collider in periodic space.
inline constexpr std::size_t kEmitterBytes = 2048;
inline constexpr std::size_t kPairBytes = 512;
inline constexpr std::size_t kSeatBytes = std::size_t{128} << 10;  // With full queues of inputs and acks.
inline constexpr std::size_t kDeferredBytes = 512;
inline constexpr std::size_t kScriptBytes = std::size_t{256} << 10;  // With its state, but not its source.
inline constexpr std::size_t kScriptEventBytes = 512;
inline constexpr std::size_t kRequestIdBytes = 96;  // Without its reply.
inline constexpr std::size_t kShapeBytesPerTriangle = 256;
inline constexpr std::size_t kSmoothShapeBytesPerTriangle = 1024;
inline constexpr std::size_t kRecordBytes = 512;  // The bookkeeping around a mesh, a shape or a reply.

}  // namespace carom
