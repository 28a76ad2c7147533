// When a running session ticks, on a clock that only the test moves.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "tests/session/hosted.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;

// It keeps a session from resting, in which a stall costs no ticks.
const std::string kDrifter = " particles { velocity: [1, 0, 0] }";

class Pacing : public Hosted {
 protected:
  Pacing() { Replace({.threads = 2}, nullptr, Time::kFake); }

  void SetClock(const std::string& fields) { Apply("commands { set_clock { " + fields + " } }").last(); }
  // Does not wake the session, so a tick that is late for want of a timer shows.
  v1::SessionInfo Info() { return host.monitor.SessionInfos().at(0); }
};

TEST_F(Pacing, TenSecondsAreSixHundredTicks) {
  Create(kRally).last();
  SetClock("paused: false");
  Advance(10s - 1us);
  EXPECT_EQ(Info().tick(), 599);
  Advance(1us);
  EXPECT_EQ(Info().tick(), 600);
  EXPECT_FALSE(Info().overloaded());
}

TEST_F(Pacing, AStallIsMadeUpForOnlyAsFarAsAQuarterOfASecond) {
  Create("tick_rate: 100" + kDrifter).last();
  SetClock("paused: false");
  Advance();
  clock->Jump(250ms);
  Advance();
  EXPECT_EQ(Info().tick(), 25);
  EXPECT_FALSE(Info().overloaded());

  clock->Jump(1h);
  Advance();
  EXPECT_EQ(Info().tick(), 25 + 26);
  Advance(1s);
  EXPECT_TRUE(Info().overloaded());
  Advance(10ms);
  EXPECT_FALSE(Info().overloaded());
  EXPECT_EQ(Info().tick(), 25 + 26 + 101);
}

// Counts ticks with a fraction, where the session keeps deadlines.
struct PacingModel {
  void Run(Seconds span) { ticks += paused ? 0 : span.count() * rate * time_scale; }
  // The tick that was next, and those of a quarter of a second after it, are all that a stall leaves owed.
  void Stall(Seconds span) {
    const double most = std::floor(ticks) + 1 + 0.25 * rate * time_scale;
    Run(span);
    ticks = std::min(ticks, most);
  }
  // A pause forgets the part of a tick that has gone by.
  void SetPaused(bool value) {
    if (value) ticks = std::floor(ticks);
    paused = value;
  }

  double rate = 0;
  double time_scale = 1;
  bool paused = true;
  double ticks = 0;
};

TEST_F(Pacing, RandomPausesTimeScalesAndStallsAgreeWithAModel) {
  // With these numbers no stall ends just on a deadline, where rounding would decide.
  constexpr std::array kTimeScales{0.013, 0.37, 1.0, 2.71, 9.3};
  constexpr std::array kTickRates{7, 47, 241};
  for (std::uint64_t seed = 1; seed <= 9; ++seed) {
    std::mt19937_64 random(seed);
    const auto up_to = [&](double seconds) {
      return Seconds(std::uniform_real_distribution(0.0, seconds)(random));
    };
    const int rate = kTickRates[seed % kTickRates.size()];
    PacingModel model{static_cast<double>(rate)};
    Create(fmt::format("tick_rate: {}", rate) + kDrifter).last();
    for (int turn = 0; turn < 200; ++turn) {
      const std::uint64_t choice = random() % 8;
      if (choice == 0) {
        model.SetPaused(random() % 3 == 0);
        SetClock(fmt::format("paused: {}", model.paused));
      } else if (choice == 1) {
        model.time_scale = kTimeScales[random() % kTimeScales.size()];
        SetClock(fmt::format("time_scale: {}", model.time_scale));
      } else if (choice == 2) {
        const Seconds span = up_to(0.6);
        model.Stall(span);
        clock->Jump(span);
      } else {
        const Seconds span = up_to(choice == 3 ? 1.5 : 0.05);
        model.Run(span);
        Advance(span);
      }
      Advance();
      ASSERT_EQ(Info().tick(), static_cast<std::uint64_t>(model.ticks))
          << "seed " << seed << ", turn " << turn;
    }
    Delete().last();
  }
}

}  // namespace
}  // namespace carom::server
