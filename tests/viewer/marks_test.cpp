// Trails, contact marks, and the words for a session's status.
#include "clients/viewer/model/contact_markers.h"
#include "clients/viewer/model/status_message.h"
#include "clients/viewer/model/trails.h"
#include "tests/viewer/matchers.h"

namespace carom::viewer {
namespace {

using testing::IsEmpty;

std::vector<Stroke> StreaksOf(const Trails& trails) {
  std::vector<Stroke> strokes;
  trails.AppendStrokes(strokes);
  return strokes;
}

void Record(Trails& trails, const Vec3& position, const Vec3& velocity, double time) {
  trails.Record(std::vector<Ball>{{1, position, velocity, 0.1}}, time, 1);
}

TEST(ContactMarkers, BetweenTwoBallsPointAtBoth) {
  for (const Contact::Kind kind : {Contact::Kind::kCollider, Contact::Kind::kBall}) {
    ContactMarkers contacts;
    contacts.Add({.normal = {1, 0, 0}, .kind = kind});
    std::vector<Stroke> strokes;
    contacts.AppendStrokes(0, 2, strokes);
    Bounds drawn;
    for (const Stroke& stroke : strokes) drawn.Add(stroke.to.position);
    EXPECT_EQ(drawn.max.x, 2);
    EXPECT_EQ(drawn.min.x == -2, kind == Contact::Kind::kBall);
  }
}

TEST(ContactMarkers, OfAPinchSpreadFarPastTheirArrow) {
  ContactMarkers contacts;
  contacts.Add({.normal = {1, 0, 0}, .kind = Contact::Kind::kPinch});
  std::vector<Stroke> strokes;
  contacts.AppendStrokes(ContactMarkers::kLifetime / 4, 2, strokes);
  Bounds drawn;
  for (const Stroke& stroke : strokes) drawn.Add(stroke.to.position);
  EXPECT_NEAR(drawn.max.y, 3, 0.05);
}

TEST(Trails, TouchTheWallBetweenTwoFrames) {
  Trails trails;
  Record(trails, {0, 1, 0}, {10, -10, 0}, 0);
  Record(trails, {4, 1.5, 0}, {10, 5, 0}, 0.4);
  const std::vector<Stroke> strokes = StreaksOf(trails);
  ASSERT_EQ(strokes.size(), 2);
  EXPECT_THAT(strokes[0].to.position, IsAt(1, 0, 0));
  EXPECT_THAT(strokes[1].to.position, IsAt(4, 1.5, 0));
}

TEST(Trails, StayInsideACornerThatTakesTwoBounces) {
  // Off the floor y = 0 after 0.1 s, and off the wall x = 0 after 0.3 s.
  Trails trails;
  Record(trails, {3, 1, 0}, {-10, -10, 0}, 0);
  Record(trails, {1, 3, 0}, {10, 10, 0}, 0.4);
  const std::vector<Stroke> strokes = StreaksOf(trails);
  ASSERT_EQ(strokes.size(), 1);
  EXPECT_THAT(strokes[0].from.position, IsAt(3, 1, 0));
  EXPECT_THAT(strokes[0].to.position, IsAt(1, 3, 0));
}

TEST(Trails, HaveTheSameLengthAtAnyFrameRate) {
  for (const int rate : {20, 60, 1000}) {
    Trails trails;
    for (int frame = 0; frame <= 5 * rate; ++frame)
      Record(trails, {1.0 * frame / rate, 0, 0}, {1, 0, 0}, 1.0 * frame / rate);
    const std::vector<Stroke> strokes = StreaksOf(trails);
    EXPECT_NEAR(strokes.front().from.position.x, 4, 0.11) << rate;
    EXPECT_NEAR(strokes.front().from.opacity, 0, 1e-6) << rate;
    EXPECT_THAT(strokes.back().to.position, IsAt(5, 0, 0));
  }
}

TEST(Trails, DoNotFollowAJumpInSpaceOrTime) {
  Trails trails;
  Record(trails, {0, 0, 0}, {1, 0, 0}, 5);
  Record(trails, {50, 0, 0}, {1, 0, 0}, 5.1);
  EXPECT_THAT(StreaksOf(trails), IsEmpty());
  Record(trails, {50.1, 0, 0}, {1, 0, 0}, 5.2);
  EXPECT_EQ(StreaksOf(trails).size(), 1);
  Record(trails, {50, 0, 0}, {1, 0, 0}, 0);
  EXPECT_THAT(StreaksOf(trails), IsEmpty());
}

TEST(Trails, AreBoundedAndSpreadOverACrowd) {
  Trails trails;
  std::vector<Ball> balls(10'000);
  for (const double time : {0.0, 0.01}) {
    for (std::size_t i = 0; i < balls.size(); ++i) balls[i] = {i + 1, {time, i, 0}, {1, 0, 0}, 0.1};
    trails.Record(balls, time, 1);
  }
  const std::vector<Stroke> strokes = StreaksOf(trails);
  EXPECT_THAT(strokes.size(),
              testing::AllOf(testing::Gt(Trails::kMaxTrails / 2), testing::Le(Trails::kMaxTrails)));
  EXPECT_GT(strokes.back().to.position.y, 9900);
}

std::vector<Stroke> StreaksAt(const ContactMarkers& contacts, double time) {
  std::vector<Stroke> strokes;
  contacts.AppendStrokes(time, 2, strokes);
  return strokes;
}

TEST(ContactMarkers, ShowTheNormalFromTheInstantOfImpact) {
  ContactMarkers contacts;
  contacts.Add({3, {1, 2, 3}, {0, 0, -1}});
  EXPECT_THAT(StreaksAt(contacts, 2.99), IsEmpty());
  EXPECT_THAT(StreaksAt(contacts, 3.01 + ContactMarkers::kLifetime), IsEmpty());
  const std::vector<Stroke> strokes = StreaksAt(contacts, 3);
  ASSERT_GE(strokes.size(), 2);
  EXPECT_THAT(strokes[0].from.position, IsAt(1, 2, 3));
  EXPECT_THAT(strokes[1].to.position, IsAt(1, 2, 1));
}

TEST(ContactMarkers, AreBoundedInAFlood) {
  ContactMarkers contacts;
  contacts.Add({});
  const double streaks_each = StreaksAt(contacts, 0).size();
  for (int i = 1; i <= 30'000; ++i) contacts.Add({.time = i * 1e-4});
  EXPECT_NEAR(StreaksAt(contacts, 3).size() / streaks_each, ContactMarkers::kMaxShown, 4);
}

TEST(StatusMessage, NamesEachStateOfTheStream) {
  client::FollowStatus status;
  EXPECT_EQ(Describe(status).title, "Connecting");
  status.code = client::StatusCode::kNotFound;
  EXPECT_EQ(Describe(status).title, "No such session");

  status = {.state = client::FollowState::kReconnecting, .message = "the cause"};
  EXPECT_EQ(Describe(status).title, "Reconnecting");
  EXPECT_EQ(Describe(status).detail, "The cause.");
  status.message = "lost the server at a:1: Socket closed";
  EXPECT_EQ(Describe(status).detail, "The server is out of reach.");

  status = {.state = client::FollowState::kLive};
  EXPECT_EQ(Describe(status).title, "Live");
  status.info.set_overloaded(true);
  status.info.set_tick_rate(60);
  status.info.set_time_scale(2);
  status.info.set_measured_tick_rate(45);
  EXPECT_EQ(Describe(status).title, "Overloaded");
  EXPECT_THAT(Describe(status).detail, testing::HasSubstr("45 of 120 ticks"));
  status.info.set_paused(true);
  EXPECT_EQ(Describe(status).title, "Paused");
  EXPECT_EQ(Describe(status).detail, "");
  status.info.set_stop_reason("no memory");
  EXPECT_EQ(Describe(status).title, "Stopped");
  EXPECT_THAT(Describe(status).detail, testing::EndsWith(": no memory"));
  status.info.set_stalled(true);
  EXPECT_EQ(Describe(status).title, "Stalled");
  EXPECT_THAT(Describe(status).detail, testing::HasSubstr("cannot write to its store"));
}

TEST(StatusMessage, NamesWorkThatWasCutShortWhateverTheClockDoes) {
  client::FollowStatus status{.state = client::FollowState::kLive};
  status.info.add_shortfalls()->set_what("balls waited");
  status.info.add_shortfalls()->set_what("balls jammed");
  EXPECT_EQ(Describe(status).title, "Work cut short");
  EXPECT_EQ(Describe(status).detail, "In the last second, balls waited; balls jammed.");
  status.info.set_overloaded(true);
  EXPECT_EQ(Describe(status).title, "Overloaded, cut short");
  EXPECT_THAT(Describe(status).detail, testing::ContainsRegex("balls jammed.\n.*time runs slow"));
  status.info.set_paused(true);
  EXPECT_EQ(Describe(status).title, "Paused, cut short");
}

TEST(Trails, DoNotCrossTheCellOfPeriodicSpace) {
  Trails trails;
  for (int frame = 0; frame < 6; ++frame) {
    const Vec3 position{std::remainder(0.4 * frame, 1), 0, 0};
    trails.Record(std::vector<Ball>{{1, position, {4, 0, 0}, 0.1}}, 0.1 * frame, 1, {1, 0, 0});
  }
  const std::vector<Stroke> strokes = StreaksOf(trails);
  EXPECT_EQ(strokes.size(), 3);
  for (const Stroke& stroke : strokes)
    EXPECT_THAT(stroke.to.position - stroke.from.position, IsAt(0.4, 0, 0));
}

}  // namespace
}  // namespace carom::viewer
