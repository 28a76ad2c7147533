// A broadcaster on a world that the test ticks itself: what waits for a loader, and what makes a frame due.
#include "server/broadcast/broadcaster.h"

#include <future>

#include "server/core/simulation/tick_pipeline.h"
#include "tests/session/hosted.h"
#include "tests/support/wait.h"

namespace carom::server {
namespace {

constexpr std::size_t kBalls = 2 * FrameWorkBudget::kSliceSlots + 100;

class Broadcasters : public ::testing::Test {
 protected:
  Broadcasters() { Overload(); }

  // A session that is far behind has no time to spare, whatever the machine's speed.
  void Overload() {
    pacer.SetPaused(false, SteadyClock::now() - std::chrono::hours(1));
    pacer.Observe(SteadyClock::now());
  }

  OutboxPtr Add(Subscription subscription) {
    auto outbox = std::make_shared<Outbox>();
    subscription.uplink = std::make_shared<Uplink>(outbox, nullptr, 0, *executors.clock);
    broadcaster.Add(subscription, outbox);
    return outbox;
  }
  void Publish() { broadcaster.Publish(info, SteadyClock::now()); }
  void Tick() {
    TickListener listener;
    ASSERT_TRUE(TickPipeline(simulation, listener).Continue());
    Publish();
  }
  static bool IsSilent(Outbox& outbox) { return outbox.HasRoom(1); }
  template <typename Response = v1::Frame>
  static Response NextWhole(Outbox& outbox) {
    auto whole = Next<Response>(outbox);
    for (bool more = whole.more(); more;) {
      const auto part = Next<Response>(outbox);
      whole.MergeFrom(part);
      more = part.more();
    }
    return whole;
  }
  // Returns a viewer that holds the present tick.
  OutboxPtr AddSteadyViewer() {
    const OutboxPtr outbox = Add({});
    pacer.SetPaused(true, SteadyClock::now());
    Publish();
    Overload();
    EXPECT_TRUE(NextWhole(*outbox).keyframe());
    return outbox;
  }
  // The loader is busy until the result is destroyed.
  std::promise<void> HoldLoader() {
    std::promise<void> hold;
    executors.loaders.Post([held = hold.get_future().share()] { held.wait(); }, Urgency::kUrgent);
    return hold;
  }

  MemoryPools memory;
  Metrics metrics;
  Executors executors{1};
  SessionSource origin{MakeScene(
      FromText<v1::CreateSessionRequest>("scene { colliders { box { half_extents: [9, 9, 9] } hollow: true } "
                                         "particles { spread: [8, 8, 8] speed: 9 count: " +
                                         std::to_string(kBalls) + " } " + kBallsPass + " }"),
      memory)};
  Simulation simulation{origin, memory};
  Pacer pacer{60};
  Broadcaster broadcaster{simulation, pacer, memory.streams, executors, metrics};
  v1::SessionInfo info;
};

TEST_F(Broadcasters, OnlyThePacketThatAllShareIsEncodedBetweenTicks) {
  const OutboxPtr steady = AddSteadyViewer();
  const OutboxPtr stalled = AddSteadyViewer();
  stalled->Grant(0);
  std::optional hold = HoldLoader();
  const OutboxPtr newcomer = Add({});
  const OutboxPtr viewed = Add({.view = FromText<v1::View>("region { min: [0, 0, 0] }")});
  const OutboxPtr plain = Add({.plain = true});
  Tick();
  const StateCopy state(simulation, memory.held);
  EXPECT_EQ(NextWhole(*steady).tick(), 1);
  stalled->Grant(100);

  for (std::uint64_t tick = 2; tick < 10; ++tick) {
    Tick();
    ASSERT_FALSE(IsSilent(*steady));
    EXPECT_EQ(NextWhole(*steady).tick(), tick);
    for (const OutboxPtr& other : {stalled, newcomer, viewed, plain}) ASSERT_TRUE(IsSilent(*other));
  }
  EXPECT_GT(memory.transit.used(), kBalls * 100);

  hold.reset();
  EXPECT_TRUE(NextWhole(*newcomer).keyframe());
  EXPECT_TRUE(NextWhole(*viewed).keyframe());
  EXPECT_FALSE(NextWhole(*stalled).keyframe());
  // The world has moved on, and the state is still exactly that of the tick at which it was due.
  const auto sent = NextWhole<v1::WatchResponse>(*plain);
  v1::WatchResponse expected;
  for (std::size_t page = 0; page < state.page_count(); ++page) state.FillPage(page, expected);
  ASSERT_EQ(sent.tick(), 1);
  ASSERT_EQ(sent.particles_size(), kBalls);
  for (int i = 0; i < sent.particles_size(); i += 7)
    ASSERT_EQ(sent.particles(i).SerializeAsString(), expected.particles(i).SerializeAsString());

  for (const OutboxPtr& outbox : {steady, stalled, newcomer, viewed, plain}) outbox->Cancel();
  broadcaster.Prune();
  EXPECT_TRUE(test::WaitUntil([&] { return memory.transit.used() < kBalls; }));
}

TEST_F(Broadcasters, TheFirstViewerOfAnOverloadedSessionCostsASliceATickAndGetsItsKeyframe) {
  const OutboxPtr viewer = Add({});
  for (int tick = 0; tick < 8; ++tick) Tick();
  const v1::Frame frame = NextWhole(*viewer);
  EXPECT_TRUE(frame.keyframe());
  // Three slices publish the balls, and the third tick also begins to copy them.
  EXPECT_THAT(frame.tick(), ::testing::AnyOf(4, 5));
}

TEST_F(Broadcasters, ASessionThatNeverCatchesUpStillServesANewcomer) {
  pacer.SetPaused(true, SteadyClock::now());
  pacer.SetPaused(false, SteadyClock::now() - std::chrono::hours(1));
  const OutboxPtr viewer = Add({});
  EXPECT_TRUE(test::WaitUntil([&] {
    Tick();
    return !IsSilent(*viewer);
  }));
}

TEST_F(Broadcasters, AStopAndItsEndEachBringAFrame) {
  pacer.SetPaused(true, SteadyClock::now());
  const OutboxPtr live = Add({});
  const OutboxPtr plain = Add({.plain = true, .view = FromText<v1::View>("groups: 'none'")});
  for (const std::string reason : {"", "out of memory", ""}) {
    info.set_stop_reason(reason);
    Publish();
    EXPECT_EQ(NextWhole(*live).info().stop_reason(), reason);
    EXPECT_EQ(NextWhole<v1::WatchResponse>(*plain).stop_reason(), reason);
    Publish();
    EXPECT_TRUE(IsSilent(*live) && IsSilent(*plain));
  }
}

}  // namespace
}  // namespace carom::server
