// An input is a row of frames' `exact` bytes, for a predictor that draws after each.
#include <array>

#include "server/core/prediction/predictor.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/row.h"
#include "tests/fuzz/target.h"

namespace carom::fuzz {
namespace {

void Predict(const Row& frames) {
  // Each look at the clock takes a millisecond, so that a heavy world is given up at the same point every
  // time.
  double now = 0;
  prediction::Predictor predictor([&] { return now += 1e-3; });
  std::ignore = predictor.OpenStream();
  const prediction::StrikeIntent strike{physics::ParticleId{1}, {1, 0, 0}};
  const std::array<prediction::Input, 6> inputs{
      {{1, 0, prediction::MoveIntent{.position = geometry::Vec3{1}}},
       {2, 0, prediction::DriveIntent{.to = 10}},
       {3, 0, prediction::SpawnIntent{}},
       {4, 0, strike},
       {5, 0, prediction::PlaceIntent{strike.particle}},
       {6, 0, prediction::SteerIntent{.force = geometry::Vec3{1}}}}};
  prediction::Picture picture;
  double tick = 0;
  for (const std::string_view frame : frames) {
    predictor.Receive(frame);
    predictor.Expect(inputs);
    if (!predictor.Display({now, tick, tick + 2.5, 60}, picture)) continue;
    ++tick;
    Require(std::ranges::is_sorted(picture.balls, {}, &prediction::ShownBall::id), "balls come by their ids");
    std::ignore = predictor.PreviewStrike(strike, tick, 3e-3);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Predict(SplitRow(BytesOf(data, size)));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return MutateRow(data, size, max_size, seed);
}

}  // namespace carom::fuzz
