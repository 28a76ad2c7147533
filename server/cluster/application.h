// A MatchRequest as one server sends it to another.
#pragma once

#include "carom/peer/peer.pb.h"
#include "server/service/match_request.h"

namespace carom::cluster {

// Of the scene, both carry only the labels.
[[nodiscard]] peer::Application ApplicationOf(const server::MatchRequest& match);
[[nodiscard]] server::MatchRequest MatchRequestOf(const peer::Application& application);

}  // namespace carom::cluster
