#include "server/cluster/balance.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace carom::cluster {
namespace {

constexpr double kLoadStep = 0.2;

std::pair<double, std::uint64_t> Burden(const store::Member& member) {
  return {std::floor(member.load / kLoadStep), member.names};
}

}  // namespace

const store::Member& LeastLoaded(std::span<const store::Member> members) {
  return *std::ranges::min_element(members, {}, Burden);
}

std::size_t ShareOfOrphans(const store::Census& census, store::MemberId member, bool overdue) {
  std::vector<store::Member> takers = census.members;
  std::erase_if(takers, [](const store::Member& taker) { return taker.is_leaving; });
  if (std::ranges::count(takers, member, &store::Member::id) == 0) return 0;
  double load = 0;
  double names = 0;
  for (const store::Member& taker : takers) {
    load += taker.load;
    names += static_cast<double>(taker.names);
  }
  std::size_t share = 0;
  for (std::uint64_t i = 0; i < census.orphans; ++i) {
    store::Member& taker = *std::ranges::min_element(takers, {}, Burden);
    taker.load += load / std::max(names, 1.0);
    ++taker.names;
    if (taker.id == member) ++share;
  }
  return overdue ? std::max(share, (census.orphans + takers.size() - 1) / takers.size()) : share;
}

}  // namespace carom::cluster
