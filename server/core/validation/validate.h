// The checks that need only the request. Those that depend on a session's state are in plan.h.
// Each throws a StatusError that names the field.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "carom/v1/command.pb.h"
#include "carom/v1/state.pb.h"
#include "server/core/validation/checker.h"

namespace carom {

// `checker` stands at the message within the command, such as "commands[0].spawn".
void ValidateCommand(const v1::Command& command, const Checker& checker);

// Checks those parts of a scene that do not become commands.
void ValidateSceneHeader(const v1::Scene& scene);

void ValidateMeshSize(std::size_t coordinates, std::size_t indices, const Checker& checker);
void ValidateMeshArrays(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                        const Checker& checker);

void ValidateEventFilter(const v1::EventFilter& filter, const Checker& checker);

// These stand for the request fields "session", "request_id", "idle_timeout" and "max_rate".
void ValidateSessionName(std::string_view name);
void ValidateRequestId(std::string_view id);
void ValidateIdleTimeout(double seconds);
void ValidateFrameRate(double rate);

// For a command that a script's timer is to apply.
void ValidateTimedCommand(const v1::Command& command, const Checker& checker);

}  // namespace carom
