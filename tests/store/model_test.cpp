// Every kind of store against the model, with writes repeated as they would be after a failure.
#include "tests/store/model.h"

namespace carom::store {
namespace {

using AgainstModel = WithStore;

INSTANTIATE_TEST_SUITE_P(Stores, AgainstModel, testing::ValuesIn(kBackends),
                         testing::PrintToStringParamName());

TEST_P(AgainstModel, AgreesAfterEveryCall) {
  constexpr std::uint64_t kSeed = 1;
  Model model(kSeed);
  for (int step = 0; step < 600; ++step) {
    const std::vector<Change> changes = model.NextChanges();
    for (std::uint64_t tries = 1 + model.Below(2); tries > 0; --tries) Put(*store_, changes);
    if (model.Below(20) == 0) store_->Remove(model.NextRemovals());
    // Often at first, and then never, so that much piles up between two starts.
    if (step < 200 && model.Below(10) == 0) model.Restart(Restart());
    ASSERT_TRUE(model.Matches(*store_)) << "seed " << kSeed << ", step " << step;
  }
}

}  // namespace
}  // namespace carom::store
