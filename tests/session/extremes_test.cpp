// Whatever passes the checks must run: random mixtures of the smallest and largest values allowed.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

#include "tests/session/hosted.h"

namespace carom::server {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string Vector(std::initializer_list<double> choices) {
    // The braces fix the order of the throws.
    const std::array v{Pick(choices), Pick(choices), Pick(choices)};
    return fmt::format("[{}, {}, {}]", v[0], v[1], v[2]);
  }

  std::string Parameters() {
    std::string text = "gravity: " + Vector({0, 0, -9.81, 5e5, 1e-300});
    text += " wind: " + Vector({0, 0, 3, -5e5});
    text += fmt::format(" drag: {}", Pick({0.0, 0.0, 1e-300, 1.0, 1e4}));
    return text + fmt::format(" precision: {}", Pick({1e-6, 1e-3, 1e3}));
  }

  std::string Collider() {
    std::string text = Shape();
    text += Pick({"", " hollow: true"});
    text += " rotation: " + Vector({0, 0, 1e-300, 45, 1e6});
    return text + Place();
  }

  std::string Particle() {
    std::string text = "velocity: " + Vector({0, 0, 1e-300, -1, 5e5});
    text += fmt::format(" radius: {}", Pick({1e-6, 0.05, 1.0, 1e6}));
    text += fmt::format(" mass: {}", Pick({1e-30, 1.0, 1e30}));
    text += fmt::format(" lifetime: {}", Pick({0.0, 0.0, 1e-300, 1e9}));
    return text + Place();
  }

 private:
  std::string Place() {
    const std::string position = Vector({0, 0, 0, 0, 1, -1e7});
    return fmt::format(" position: {} material {{ restitution: {} }}", position,
                       Pick({0.0, 1e-300, 1.0, 100.0}));
  }

  std::string Shape() {
    const double radius = Pick({1e-6, 1.0, 1e7});
    const std::string round = fmt::format("{{ radius: {} half_height: {} }}", radius, Pick({1e-6, 1.0, 1e7}));
    const std::string normal = fmt::format("[1e-300, {}, 0]", Pick({0.0, 1.0, 1e308}));
    const std::string extents = Vector({1e-6, 1, 1e7});
    const std::string scale = Vector({1e-9, -1, 1e7});
    return Pick({"plane { normal: " + normal + " }", "box { half_extents: " + extents + " }",
                 fmt::format("sphere {{ radius: {} }}", radius), "capsule " + round, "cylinder " + round,
                 kTriangle + " scale: " + scale,
                 std::string("mesh { vertices: [0, 0, 0, 1e-300, 0, 0] triangles: [0, 0, 0, 0, 1, 1] }")});
  }

  std::mt19937 random_;
};

using Extremes = Hosted;

TEST_F(Extremes, LeaveEveryNumberFinite) {
  constexpr unsigned kScenes = 100;
  int survivors = 0;
  for (unsigned seed = 0; seed < kScenes; ++seed) {
    Dice dice(seed);
    std::string scene = fmt::format("tick_rate: {} ", dice.Pick({1, 60, 10'000}));
    scene += dice.Parameters();
    for (int i = 0; i < 2; ++i) scene += " colliders { " + dice.Collider() + " }";
    for (int i = 0; i < 2; ++i) scene += " particles { " + dice.Particle() + " }";
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, scene));

    Create(scene).last();
    const OutboxPtr viewer = Start(&StreamsHandler::Follow, "session: 's' credits: 99 events {}");
    Step(2).last();
    Apply("commands { set_parameters { " + dice.Parameters() + " } }").last();
    Step(1).last();
    const v1::GetStateResponse state = State();
    for (const v1::Particle& particle : state.particles()) {
      for (const double number : particle.position()) ASSERT_TRUE(std::isfinite(number));
      for (const double number : particle.velocity()) ASSERT_TRUE(std::isfinite(number));
    }
    survivors += state.particles_size();
    Delete().last();
    ASSERT_EQ(Drain<v1::Frame>(*viewer).status.code, Code::kNotFound);
  }
  EXPECT_GT(survivors, kScenes / 2);
}

}  // namespace
}  // namespace carom::server
