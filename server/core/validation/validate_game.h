// The checks on seats, rules and the commands of a game that need only the request.
// Each throws a StatusError that names the field.
#pragma once

#include <google/protobuf/map.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "carom/v1/command.pb.h"
#include "server/core/validation/checker.h"

namespace carom {

using EntryMap = google::protobuf::Map<std::string, std::string>;

// The scene's labels, metadata, seats, counters, rules and lobby, and the names that those refer to.
void ValidateGame(const v1::Scene& scene);

// That the scene has the groups and colliders that its looks name. `checker` stands at the looks.
void CheckNamesInLooks(const v1::Scene& scene, const Checker& checker);

// Stands for the field "labels".
void CheckLabels(const EntryMap& labels);
void CheckMetadata(std::string_view field, const EntryMap& entries, const Checker& checker);
void CheckRegion(const v1::Region& region, double reach, const Checker& checker);
void CheckCount(std::string_view field, std::int64_t value, const Checker& checker);
void CheckIntent(const v1::Intent& intent, const Checker& checker);
void CheckChangeCounter(const v1::ChangeCounter& change, const Checker& checker);
void CheckEndRound(const v1::EndRound& end, const Checker& checker);

}  // namespace carom
