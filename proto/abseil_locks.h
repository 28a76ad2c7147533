// A setting that every program with gRPC needs.
#pragma once

#include <absl/synchronization/mutex.h>

namespace carom {

// Debian builds Abseil with its search for deadlocks on, which gRPC pays for at every lock. On Debian 13 it
// can also change errno between a connect and gRPC 1.51's look at it, which fails a connection with "Invalid
// argument".
inline void StopSearchForDeadlocks() { absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore); }

}  // namespace carom
