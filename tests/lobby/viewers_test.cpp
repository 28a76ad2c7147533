// Resumed events and views.
#include <set>

#include "proto/codec/decoder.h"
#include "server/broadcast/event_feed.h"
#include "server/broadcast/subscription.h"
#include "server/core/validation/limits.h"
#include "tests/lobby/hosted_game.h"
#include "tests/support/from_text.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

std::string Resume(const v1::Frame& frame) { return "resume { " + ToText(frame.cursor()) + " } "; }

// Of the impacts, in half seconds.
std::vector<int> Times(const v1::Frame& frame) {
  std::vector<int> times;
  for (const v1::Event& event : frame.events()) {
    if (event.type() == v1::Event::IMPACT) times.push_back(static_cast<int>(std::lround(2 * event.time())));
  }
  return times;
}

using Cursors = HostedGame;

TEST_F(Cursors, BringWhatWasLostOnTheWayAndWhatCameMeanwhile) {
  Create(kRally).last();
  const Stream first = Follow("events {}");
  Step(60).last();
  const v1::Frame received = first.UntilEvents(1);
  Step(60).last();
  first.UntilEvents(1);
  first.Drop();
  Step(120).last();
  EXPECT_EQ(Describe().info().viewer_count(), 0);

  // A second attempt with the same cursor, as after a reply that never came.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const v1::Frame frame = Follow(Resume(received)).Next();
    EXPECT_THAT(Times(frame), ElementsAre(3, 5, 7));
    EXPECT_EQ(frame.events_dropped(), 0);
    EXPECT_FALSE(frame.events_gap());
    EXPECT_EQ(frame.cursor().position(), 4);
  }
}

TEST_F(Cursors, TakeOverFromAStreamThatLooksAlive) {
  Create(kRally).last();
  const Stream first = Follow("events {} credits: 1");
  const v1::Frame received = first.Next();
  Step(120).last();
  EXPECT_THAT(Times(Follow(Resume(received)).Next()), ElementsAre(1, 3));
  EXPECT_EQ(first.End().code, Code::kAborted);
}

TEST_F(Cursors, CountWhatIsNoLongerKept) {
  Create(kRally + "particles { count: 300 speed: 100 }" + kBallsPass).last();
  const Stream first = Follow("events {}");
  const v1::Frame received = first.Next();
  first.UntilTick(Step(30).last().tick());
  first.Drop();
  Describe();
  Step(30).last();
  Join("spectator: true name: 'Ann'").last();
  const std::uint64_t impacts = Describe().info().impacts();

  const v1::Frame frame = Follow(Resume(received)).Next();
  EXPECT_GT(frame.events_dropped(), 0);
  EXPECT_LE(frame.events_size(), 2 * kMaxKeptEvents + 1);
  EXPECT_EQ(Times(frame).size() + frame.events_dropped(), impacts);
  EXPECT_EQ(frame.events().rbegin()->member().name(), "Ann");
}

TEST_F(Cursors, OfAbsentViewersTakeLittleMemory) {
  Create(kRally + "particles { count: 300 speed: 100 }" + kBallsPass).last();
  const auto come_and_go = [&](int count, const Identity& who) {
    std::vector<Stream> streams;
    streams.reserve(count);
    for (int i = 0; i < count; ++i) streams.emplace_back(Follow("events {} credits: 1", who)).Next();
    Step(60).last();
    for (const Stream& stream : streams) stream.Drop();
    Describe();
    return host.memory.transit.used();
  };
  const std::size_t each = (kMaxKeptEvents + 1) * sizeof(EventLog::Entry);
  EXPECT_LT(come_and_go(50, Guest("a")), (kMaxParkedOfGuest + 1) * each);
  EXPECT_LT(come_and_go(10, {}), (kMaxParkedOfGuest + 11) * each);
}

TEST_F(Cursors, AResetCountsOldImpactsAsDroppedAndKeepsTheResult) {
  Create(kRally).last();
  const Stream first = Follow("events {}");
  const v1::Frame received = first.Next();
  first.UntilTick(Step(60).last().tick());
  first.Drop();
  Step(60).last();
  Apply("commands { end_round { winner: 'x' } } commands { reset {} }").last();
  const v1::Frame frame = Follow(Resume(received)).Next();
  EXPECT_EQ(frame.events_dropped(), 2);
  ASSERT_EQ(frame.events_size(), 1);
  EXPECT_EQ(frame.events(0).standing().winner(), "x");
}

TEST_F(Cursors, AnUnknownOneGivesAGap) {
  UseFakeClock();
  Create(kRally + "lobby { grace: 5 }").last();
  const Stream first = Follow("events {}");
  const v1::Frame received = first.Next();
  v1::Frame ahead = received;
  ahead.mutable_cursor()->set_position(1);
  EXPECT_TRUE(Follow(Resume(ahead)).Next().events_gap());

  first.Drop();
  Advance(5s);
  Step(60).last();
  const Stream second = Follow("events {} " + Resume(received));
  EXPECT_TRUE(second.Next().events_gap());
  Step(60).last();
  const v1::Frame later = second.UntilEvents(1);
  EXPECT_THAT(Times(later), ElementsAre(3));
  EXPECT_FALSE(later.events_gap());
}

TEST_F(Cursors, AreKeptUntilJustBeforeTheGraceEnds) {
  UseFakeClock();
  Create(kRally + "lobby { grace: 5 }").last();
  const Stream first = Follow("events {}");
  const v1::Frame received = first.Next();
  first.Drop();
  Advance(5s - 1us);
  Step(60).last();
  const v1::Frame frame = Follow(Resume(received)).Next();
  EXPECT_FALSE(frame.events_gap());
  EXPECT_THAT(Times(frame), ElementsAre(1));
}

// Keeps the ids that a stream shows.
class Shown {
 public:
  explicit Shown(Stream stream) : stream_(std::move(stream)) {}

  std::set<std::uint64_t> Next() {
    const v1::Frame frame = stream_.Next();
    if (frame.keyframe()) by_slot_.clear();
    codec::Changes changes;
    codec::Decode(frame.particles(), changes);
    for (const codec::Update& update : changes.updates) {
      if (update.motion == codec::Motion::kRemoved) by_slot_.erase(update.slot);
      if (update.identity) by_slot_[update.slot] = update.identity->id;
    }
    std::set<std::uint64_t> ids;
    for (const auto& [slot, id] : by_slot_) ids.insert(id);
    return ids;
  }

 private:
  Stream stream_;
  std::map<std::uint32_t, std::uint64_t> by_slot_;
};

using ViewsOfASession = HostedGame;

TEST_F(ViewsOfASession, ARegionNoticesWhatFliesThroughIt) {
  Create("particles { velocity: [60, 0, 0] } particles { position: [2, 5, 0] }").last();
  const std::string view = "view { region { min: [1.5, -9, -9] max: [2.5, 9, 9] } }";
  Shown shown(Follow(view));
  EXPECT_THAT(shown.Next(), ElementsAre(2));
  Step(1).last();
  EXPECT_THAT(shown.Next(), ElementsAre(2));
  const auto plain = Next<v1::WatchResponse>(*Start(&StreamsHandler::Watch, "session: 's' " + view));
  ASSERT_EQ(plain.particles_size(), 1);
  EXPECT_EQ(plain.particles(0).id(), 2);
  Step(1).last();
  EXPECT_THAT(shown.Next(), ElementsAre(1, 2));
  Step(1).last();
  EXPECT_THAT(shown.Next(), ElementsAre(2));
}

TEST_F(ViewsOfASession, AGroupMayComeIntoBeingLaterAndChangeItsNumber) {
  Create("particles {}").last();
  Shown shown(Follow("view { groups: 'new' }"));
  EXPECT_THAT(shown.Next(), ElementsAre());
  Command("spawn { group: 'new' position: [1, 0, 0] }").last();
  EXPECT_THAT(shown.Next(), ElementsAre(2));
  Apply("commands { reset {} } commands { spawn { group: 'other' } } commands { spawn { group: 'new' } }")
      .last();
  EXPECT_THAT(shown.Next(), ElementsAre(3));
}

TEST_F(ViewsOfASession, OneGuestCannotTakeThemAll) {
  Create("").last();
  const Stream first = Follow("view { groups: 'a' }", Guest("x"));
  const Stream second = Follow("view { groups: 'b' }", Guest("x"));
  EXPECT_EQ(Follow("view { groups: 'c' }", Guest("x")).End().code, Code::kResourceExhausted);
  EXPECT_TRUE(Follow("view { groups: 'a' }", Guest("x")).Next().keyframe());
  EXPECT_TRUE(Follow("view { groups: 'c' }", Guest("y")).Next().keyframe());
}

TEST(Guests, GetFewerEventsAndStates) {
  Subscription subscription = ToSubscription(FromText<v1::WatchRequest>("max_rate: 60"));
  LimitFor(Role::kAdmin, subscription);
  EXPECT_EQ(subscription.max_rate, 60);
  LimitFor(Role::kPlayer, subscription);
  EXPECT_EQ(subscription.max_rate, 10);
  EXPECT_EQ(subscription.max_events, 1024);
}

TEST_F(ViewsOfASession, AreCheckedAndLimited) {
  Create("").last();
  EXPECT_EQ(Follow("view { region { min: [1, 1, 1] max: [0, 2, 2] } }").End().code, Code::kInvalidArgument);
  const auto follow = [&](std::size_t group) {
    return Follow(fmt::format("view {{ groups: '{}' }}", group));
  };
  std::vector<Stream> streams;
  streams.reserve(kMaxViews);
  for (std::size_t i = 0; i < kMaxViews; ++i) streams.emplace_back(follow(i)).Next();
  EXPECT_EQ(follow(kMaxViews).End().code, Code::kResourceExhausted);
  EXPECT_TRUE(follow(1).Next().keyframe());
  streams[0].Drop();
  Describe();
  EXPECT_TRUE(follow(kMaxViews).Next().keyframe());

  Create("particles { count: 100000 spread: [9, 9, 9] }" + kBallsPass, "large").last();
  for (int i = 0; i < 10; ++i)
    streams.emplace_back(Follow(fmt::format("view {{ groups: '{}' }}", i), {}, "large")).Next();
  EXPECT_EQ(Follow("view { groups: 'more' }", {}, "large").End().code, Code::kResourceExhausted);
}

}  // namespace
}  // namespace carom::server
