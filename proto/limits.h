// Limits that clients and the server both need to know.
#pragma once

#include <cstddef>

namespace carom {

// The largest request that the server takes.
inline constexpr std::size_t kMaxRequestBytes = std::size_t{16} << 20;

// Streams are cut into messages of about this size, well under the 4 MiB that gRPC clients accept.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

// A session at rest sends a frame at least this often, by which its viewers know that the link is alive.
inline constexpr double kRestingFrameSeconds = 5;

// The channel argument by which current releases of gRPC time a keepalive ping. Older headers lack its name.
inline constexpr char kPingTimeoutArgument[] = "grpc.http2.ping_timeout_ms";

inline constexpr std::size_t kMaxMeshTriangles = 5'000'000;
inline constexpr std::size_t kMaxMeshVertices = 3 * kMaxMeshTriangles;

// The range of a session's precision, in metres. Below it, rounding at the edge of the world would show.
inline constexpr double kMinPrecision = 1e-6;
inline constexpr double kMaxPrecision = 1e3;

}  // namespace carom
