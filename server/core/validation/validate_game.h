// The checks on rules, scripts and the commands of a game that need only the request.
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

// The scene's labels, metadata, seats, counters, rules, script and lobby, and the names that those refer to.
void ValidateGame(const v1::Scene& scene);

// That the scene has the groups and colliders that its looks name. `checker` stands at the looks.
void CheckNamesInLooks(const v1::Scene& scene, const Checker& checker);

// Stands for the field "labels".
void CheckLabels(const EntryMap& labels);
void CheckMetadata(std::string_view field, const EntryMap& entries, const Checker& checker);
void CheckRegion(const v1::Region& region, double reach, const Checker& checker);
void CheckCount(std::string_view field, std::int64_t value, const Checker& checker);
// Does not compile it.
void CheckScript(const v1::Script& script, const Checker& checker);
void CheckCamera(const v1::Camera& camera, const Checker& checker);
void CheckSetDisplay(const v1::SetDisplay& display, const Checker& checker);
void CheckChangeCounter(const v1::ChangeCounter& change, const Checker& checker);
void CheckEndRound(const v1::EndRound& end, const Checker& checker);

}  // namespace carom
