// The protocol's messages in words. Names and labels are other people's text: print them through Printable.
#pragma once

#include <google/protobuf/map.h>

#include <string>
#include <vector>

#include "carom/v1/state.pb.h"

namespace carom::cli {

// Such as "[1, 0.5, 0]", to six digits. The protocol leaves a vector empty to mean zero.
[[nodiscard]] std::string DescribeVector(const google::protobuf::RepeatedField<double>& vector);

// Such as "paused", "waiting for players" and "running at 2x".
[[nodiscard]] std::string DescribeClock(const v1::SessionInfo& info);
// Such as "ephemeral" and "stored, diverged at tick 70".
[[nodiscard]] std::string DescribeStorage(const v1::SessionInfo& info);

// Those that hold of "game", "private" and "locked".
[[nodiscard]] std::string DescribeLobby(const v1::SessionInfo& info);

// Each as KEY=VALUE, or as KEY if its value is empty, in the order of the keys.
[[nodiscard]] std::vector<std::string> Assignments(
    const google::protobuf::Map<std::string, std::string>& map);

// Such as "red 7, blue 3; red wins". Empty if there is no counter and the round goes on.
[[nodiscard]] std::string DescribeStanding(const v1::Standing& standing);

// Such as `"Ann" (member 2)`. The quotes keep a name from passing for the rest of the line.
[[nodiscard]] std::string DescribeMember(const v1::Member& member);

// For an event that has a member.
[[nodiscard]] std::string DescribePresence(const v1::Event& event);

}  // namespace carom::cli
