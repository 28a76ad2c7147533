// Which of a seat's rights are on at the moment.
#pragma once

#include <string_view>

#include "carom/v1/state.pb.h"

namespace carom::client {

// Whether the right that this kind of intent needs is switched on. It is, unless the standing says otherwise.
[[nodiscard]] inline bool IsRightOn(const v1::Standing& standing, std::string_view seat,
                                    v1::Intent::KindCase kind) {
  for (const v1::SeatStanding& each : standing.seats()) {
    if (each.name() != seat) continue;
    const v1::Rights& rights = each.rights();
    switch (kind) {
      case v1::Intent::kMove:
      case v1::Intent::kDrive:
        return !rights.has_move() || rights.move();
      case v1::Intent::kSpawn:
        return !rights.has_spawn() || rights.spawn();
      case v1::Intent::kStrike:
        return !rights.has_strike() || rights.strike();
      case v1::Intent::kPlace:
        return !rights.has_place() || rights.place();
      case v1::Intent::kSteer:
        return !rights.has_steer() || rights.steer();
      case v1::Intent::kMessage:
        return !rights.has_message() || rights.message();
      case v1::Intent::KIND_NOT_SET:
        return false;
    }
  }
  return true;
}

}  // namespace carom::client
