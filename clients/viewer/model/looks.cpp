#include "clients/viewer/model/looks.h"

#include <algorithm>

namespace carom::viewer {

BallLookFinder::BallLookFinder(std::span<const BallLook> looks, std::span<const std::string> groups)
    : looks_(looks), groups_(groups) {
  for (std::size_t group = 0; group <= groups.size(); ++group) {
    const auto fits = [&](const BallLook& look) { return look.particle == 0 && FitsGroup(look, group); };
    by_group_.push_back(std::ranges::find_if(looks, fits) - looks.begin());
  }
  for (std::size_t i = 0; i < looks.size(); ++i) {
    if (looks[i].particle != 0) by_particle_.emplace(looks[i].particle, i);
  }
}

std::size_t BallLookFinder::Find(const Ball& ball) const {
  std::size_t first = by_group_[std::min<std::size_t>(ball.group, groups_.size())];
  for (auto [entry, end] = by_particle_.equal_range(ball.id); entry != end; ++entry) {
    if (FitsGroup(looks_[entry->second], ball.group)) first = std::min(first, entry->second);
  }
  return first;
}

bool BallLookFinder::FitsGroup(const BallLook& look, std::size_t group) const {
  return look.group.empty() || (group < groups_.size() && look.group == groups_[group]);
}

}  // namespace carom::viewer
