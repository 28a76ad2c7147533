// A step's commands and state, and what a repeated step does.
#include <fmt/format.h>

#include "tests/session/hosted.h"

namespace carom::server {
namespace {

using ::testing::ElementsAre;

class StepCalls : public Hosted {
 protected:
  StepCalls() { Create(kRally).last(); }

  // Nobody reads it, so it stands still after a few reports.
  OutboxPtr StartUnread(const std::string& fields) {
    OutboxPtr call = Start(&SessionsHandler::Step, "session: 'busy' " + fields);
    Next<v1::StepResponse>(*call);
    return call;
  }
};

// It has a hundred impacts in each tick.
const std::string kRattle = R"(
  colliders { plane { normal: [1, 0, 0] } position: [-1, 0, 0] } colliders { plane { normal: [1, 0, 0] } position: [1, 0, 0] }
  particles { velocity: [6000, 0, 0] radius: 0.5 })";

TEST_F(StepCalls, CommandsComeBeforeTheTicksAndTheStateAfter) {
  const auto step = Step(15,
                         "commands { impulse { id: 1 impulse: [0, 4, 0] } } commands { spawn { position: [9, "
                         "9, 9] } } state {}");
  ASSERT_EQ(step.messages.size(), 1);
  const v1::StepResponse reply = step.last();
  EXPECT_EQ(reply.results().at(1).first_particle(), 2);
  EXPECT_THAT(reply.state().particles().at(0).position(), IsNear(0.5, 1, 0));
  EXPECT_EQ(reply.state().SerializeAsString(), State().SerializeAsString());
}

TEST_F(StepCalls, ALargeStateComesInChunksAfterTheEvents) {
  Apply("commands { spawn { count: 30000 position: [900, 0, 0] spread: [99, 99, 99] } }").last();
  const auto step = Step(60, "events {} state { colliders: true }");
  v1::GetStateResponse state;
  for (const v1::StepResponse& message : step.messages) {
    EXPECT_EQ(message.stop() == v1::StepResponse::TICKS, &message == &step.messages.back());
    EXPECT_TRUE(message.events().empty() || !state.tick());
    state.MergeFrom(message.state());
  }
  EXPECT_EQ(step.last().events_before(), 1);
  EXPECT_EQ(state.particles_size(), 30001);
  EXPECT_EQ(state.colliders_size(), 1);
}

TEST_F(StepCalls, RefusedCommandsTakeNoTickAndAreNotRemembered) {
  const std::string request = "commands { spawn {} } commands { remove { ids: 3 } } request_id: 'r'";
  EXPECT_THAT(Step(5, request), Refused(Code::kNotFound, "commands[1].remove.ids: "));
  EXPECT_THAT(Step(5, "commands { set_clock { paused: false } }"),
              Refused(Code::kInvalidArgument, "commands[0].set_clock.paused: "));
  EXPECT_EQ(State().tick(), 0);
  EXPECT_THAT(Ids(), ElementsAre(1));
  Apply("commands { spawn { position: [9, 0, 0] } }").last();
  EXPECT_EQ(Step(5, request).last().tick(), 5);
}

TEST_F(StepCalls, ItsOwnResetAndMeshDoNotStopIt) {
  const std::uint64_t epoch = Step(9).last().epoch();
  const v1::StepResponse reply =
      Step(2, "commands { reset {} } commands { add_collider { position: [9, 0, 0] " + kTriangle + " } }")
          .last();
  EXPECT_EQ(reply.tick(), 2);
  EXPECT_GT(reply.epoch(), epoch);
  EXPECT_EQ(reply.results().at(1).collider(), 2);
}

TEST_F(StepCalls, AResetInItsLastTickLeavesItCompleteWithTheNewState) {
  Apply("at_tick: 3 commands { reset {} }").last();
  const v1::StepResponse reply = Step(3, "state {}").last();
  EXPECT_EQ(reply.tick(), 3);
  EXPECT_EQ(reply.state().tick(), 0);
  EXPECT_GT(reply.state().epoch(), reply.epoch());
}

TEST_F(StepCalls, ARepeatGetsTheSameReplyAndDoesNothing) {
  const std::string request =
      "commands { spawn { position: [9, 0, 0] } } events {} until_event {} request_id: 'r'";
  const v1::StepResponse first = Step(600, request).last();
  EXPECT_EQ(first.events_size(), 1);
  EXPECT_EQ(Step(600, request).last().DebugString(), first.DebugString());
  EXPECT_THAT(Step(601, request), Refused(Code::kInvalidArgument, "request_id: "));
  EXPECT_EQ(State().tick(), first.tick());

  // Only the latest step keeps its events.
  Step(1).last();
  Apply("commands { set_clock { paused: false } }").last();
  const v1::StepResponse later = Step(600, request).last();
  EXPECT_EQ(later.tick(), first.tick());
  EXPECT_EQ(later.results().at(0).first_particle(), 2);
  EXPECT_EQ(later.events_size(), 0);
  EXPECT_EQ(later.events_before(), 1);
  EXPECT_THAT(Ids(), ElementsAre(1, 2));
}

TEST_F(StepCalls, AStepThatWasAbortedStaysSo) {
  Apply("at_tick: 2 commands { reset {} }").last();
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_THAT(Step(9, "request_id: 'r'"), Refused(Code::kAborted, "the session was reset"));
  EXPECT_EQ(State().tick(), 0);
}

TEST_F(StepCalls, ARepeatDoesWhatIsLeftWhetherOrNotTheFirstCallHasEnded) {
  for (const bool is_cancelled : {true, false}) {
    Create(kRattle, "busy").last();
    const std::string request = "events {} commands { spawn { position: [9, 0, 0] } } request_id: 'r'";
    const OutboxPtr first = StartUnread("ticks: 500 " + request);
    if (is_cancelled) first->Cancel();
    const auto repeat = Step(500, request, "busy");
    EXPECT_EQ(repeat.last().ticks_done(), 500);
    EXPECT_EQ(repeat.last().results().at(0).first_particle(), 2);
    EXPECT_GT(repeat.messages.front().events_before(), 0);
    // The ball meets a wall at each half of a metre that is odd.
    for (const v1::StepResponse& message : repeat.messages) {
      if (message.events().empty()) continue;
      EXPECT_NEAR(message.events(0).time() * 6000, static_cast<double>(message.events_before()) + 0.5, 1e-3);
    }
    EXPECT_EQ(repeat.last().events_before() + repeat.last().events_size(), 50'000);
    EXPECT_EQ(State("busy").tick(), 500);
    EXPECT_EQ(State("busy").particles_size(), 2);
    if (!is_cancelled) {
      EXPECT_THAT(Drain<v1::StepResponse>(*first),
                  Refused(Code::kAborted, "a call with the same request id"));
    }
    Delete("busy").last();
  }
}

TEST_F(StepCalls, ASeriesTakesTheMemoryOfOneId) {
  const auto round = [&](int number) {
    return Step(1, fmt::format("commands {{ impulse {{ id: 1 }} }} request_id: 'series:a:{}'", number));
  };
  for (int number = 1; number <= 10; ++number) round(number).last();
  const std::size_t used = host.memory.held.used();
  for (int number = 11; number <= 3000; ++number) round(number).last();
  EXPECT_LT(host.memory.held.used(), used + 10'000);
  EXPECT_THAT(round(2999), Refused(Code::kAlreadyExists, "request_id: "));
  EXPECT_EQ(round(3000).last().tick(), 3000);
}

}  // namespace
}  // namespace carom::server
