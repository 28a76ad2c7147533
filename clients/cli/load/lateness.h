// How late the server's ticks began, from its histogram carom_tick_lateness_seconds.
#pragma once

#include <map>
#include <string_view>

namespace carom::cli::load {

class Lateness {
 public:
  // The bound that ticks are held to, in seconds.
  static constexpr double kTarget = 0.005;

  // Reads a page of metrics. Throws std::runtime_error if it lacks the histogram.
  explicit Lateness(std::string_view page);

  // Leaves the ticks that came after `earlier`. Throws std::runtime_error if there are none.
  void Subtract(const Lateness& earlier);

  [[nodiscard]] double ticks() const { return ticks_within_.rbegin()->second; }
  [[nodiscard]] double ShareOnTarget() const { return ticks_within_.at(kTarget) / ticks(); }
  // The least of the histogram's bounds, in seconds, that this share of ticks kept. It may be infinite.
  [[nodiscard]] double BoundOf(double share) const;

 private:
  std::map<double, double> ticks_within_;  // By bound.
};

}  // namespace carom::cli::load
