// The steering and the motor settings that a player keeps in force.
#pragma once

#include <cstddef>
#include <vector>

#include "carom/v1/intent.pb.h"

namespace carom::client {

// Far more groups and colliders than a seat has. Past this, the one that was set longest ago is forgotten.
inline constexpr std::size_t kMaxHeldIntents = 64;

// Holds intents of one kind: the latest for each group or collider.
class HeldIntents {
 public:
  // An intent that differs from the one held for its group or collider becomes due.
  void Hold(const v1::Intent& intent);
  // Makes every intent due, for a server that may have dropped them.
  void Repeat();

  [[nodiscard]] bool has_due() const;
  // In the order in which they were set.
  [[nodiscard]] std::vector<v1::Intent> ListDue() const;
  [[nodiscard]] std::vector<v1::Intent> TakeDue();

 private:
  struct Held {
    v1::Intent intent;
    bool due = true;
  };

  std::vector<Held> held_;
};

}  // namespace carom::client
