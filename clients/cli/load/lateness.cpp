#include "clients/cli/load/lateness.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "clients/cpp/files/text.h"

namespace carom::cli::load {
namespace {

constexpr std::string_view kBucket = "\ncarom_tick_lateness_seconds_bucket{le=\"";
constexpr std::string_view kBeforeCount = "\"} ";
constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

Lateness::Lateness(std::string_view page) {
  for (std::size_t at = page.find(kBucket); at != std::string_view::npos; at = page.find(kBucket, at)) {
    at += kBucket.size();
    const std::string_view line = page.substr(at, page.find('\n', at) - at);
    const std::string_view bound = line.substr(0, line.find(kBeforeCount));
    const std::string_view count = line.substr(std::min(bound.size() + kBeforeCount.size(), line.size()));
    ticks_within_[bound == "+Inf" ? kInfinity : files::ParseNumber(bound)] = files::ParseNumber(count);
  }
  if (!ticks_within_.contains(kTarget) || !ticks_within_.contains(kInfinity)) {
    throw std::runtime_error("it has no histogram carom_tick_lateness_seconds");
  }
}

void Lateness::Subtract(const Lateness& earlier) {
  for (const auto& [bound, count] : earlier.ticks_within_) ticks_within_[bound] -= count;
  if (ticks() <= 0) throw std::runtime_error("it counted no tick during the run");
}

double Lateness::BoundOf(double share) const {
  const auto enough = [&](const auto& bucket) { return bucket.second >= share * ticks(); };
  return std::ranges::find_if(ticks_within_, enough)->first;
}

}  // namespace carom::cli::load
