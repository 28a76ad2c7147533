// How a call to the server fails.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace carom::client {

// gRPC's status codes, with the same numbers.
enum class StatusCode : std::uint8_t {
  kOk,
  kCancelled,
  kUnknown,
  kInvalidArgument,
  kDeadlineExceeded,
  kNotFound,
  kAlreadyExists,
  kPermissionDenied,
  kResourceExhausted,
  kFailedPrecondition,
  kAborted,
  kOutOfRange,
  kUnimplemented,
  kInternal,
  kUnavailable,
  kDataLoss,
  kUnauthenticated,
};

// As gRPC spells it, such as "NOT_FOUND".
[[nodiscard]] std::string_view NameOf(StatusCode code);

// what() is the server's message unchanged or, if there was no answer, a sentence that says why.
class Error : public std::runtime_error {
 public:
  Error(StatusCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] StatusCode code() const { return code_; }

 private:
  StatusCode code_;
};

}  // namespace carom::client
