// What gRPC and protobuf have to say.
#pragma once

namespace carom::transport {

// From now on it goes to the server's log, and not to standard error as plain text.
void RouteLibraryLogs();

}  // namespace carom::transport
