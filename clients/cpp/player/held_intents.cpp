#include "clients/cpp/player/held_intents.h"

#include <algorithm>
#include <string>

namespace carom::client {
namespace {

const std::string& SubjectOf(const v1::Intent& intent) {
  return intent.has_steer() ? intent.steer().group() : intent.drive().collider();
}

}  // namespace

void HeldIntents::Hold(const v1::Intent& intent) {
  const auto before = std::ranges::find_if(
      held_, [&](const Held& held) { return SubjectOf(held.intent) == SubjectOf(intent); });
  if (before != held_.end()) {
    if (before->intent.SerializeAsString() == intent.SerializeAsString()) return;
    held_.erase(before);
  }
  if (held_.size() == kMaxHeldIntents) held_.erase(held_.begin());
  held_.push_back({intent});
}

void HeldIntents::Repeat() {
  for (Held& held : held_) held.due = true;
}

bool HeldIntents::has_due() const { return std::ranges::any_of(held_, &Held::due); }

std::vector<v1::Intent> HeldIntents::ListDue() const {
  std::vector<v1::Intent> due;
  for (const Held& held : held_) {
    if (held.due) due.push_back(held.intent);
  }
  return due;
}

std::vector<v1::Intent> HeldIntents::TakeDue() {
  std::vector<v1::Intent> due = ListDue();
  for (Held& held : held_) held.due = false;
  return due;
}

}  // namespace carom::client
