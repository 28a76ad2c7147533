// To and from gRPC's buffers. Private to this folder.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <string>

#include "server/session/message.h"

namespace carom::rpc {

[[nodiscard]] std::string ToString(const grpc::ByteBuffer& buffer);
// The slices share the pieces, and copy nothing.
[[nodiscard]] grpc::ByteBuffer ToBuffer(const session::Message& message);

}  // namespace carom::rpc
