// A real host on its own threads, driven with requests in protobuf's text format.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "server/service/host.h"
#include "tests/support/fake_clock.h"
#include "tests/support/from_text.h"

namespace carom::server {

// Waits for the next message, or for the end of the call.
std::variant<std::string, Status> Await(Outbox& outbox);

// Throws if the call ends instead.
template <typename Response>
Response Next(Outbox& outbox) {
  const auto item = Await(outbox);
  if (const auto* status = std::get_if<Status>(&item)) throw std::runtime_error("ended: " + status->message);
  Response response;
  if (!response.ParseFromString(std::get<std::string>(item))) throw std::runtime_error("malformed reply");
  return response;
}

template <typename Response>
struct Answer {
  std::vector<Response> messages;
  Status status;

  // The last message of a call that must have succeeded.
  Response last() const {
    if (!status.ok() || messages.empty()) throw std::runtime_error("no reply: " + status.message);
    return messages.back();
  }
};

template <typename Response>
Answer<Response> Drain(Outbox& outbox) {
  Answer<Response> answer;
  while (true) {
    const auto item = Await(outbox);
    if (const auto* status = std::get_if<Status>(&item)) {
      answer.status = *status;
      return answer;
    }
    EXPECT_TRUE(answer.messages.emplace_back().ParseFromString(std::get<std::string>(item)));
  }
}

MATCHER_P2(Refused, code, start, "") {
  *result_listener << NameOf(arg.status.code) << ": " << arg.status.message;
  return arg.status.code == code && arg.status.message.starts_with(start);
}

inline auto IsNear(double x, double y, double z, double tolerance = 1e-9) {
  using ::testing::DoubleNear;
  return ::testing::ElementsAre(DoubleNear(x, tolerance), DoubleNear(y, tolerance), DoubleNear(z, tolerance));
}

// With kFake a host goes by a FakeClock, which moves only when the test says so.
enum class Time { kReal, kFake };

class Hosted : public ::testing::Test {
 protected:
  explicit Hosted(const Capacity& capacity = {.threads = 2})
      : running(std::in_place, capacity), capacity_(capacity) {}

  // Puts a new host in the place of any that is running.
  void Replace(const Capacity& capacity, std::unique_ptr<store::Store> store, Time time);
  // Call it first in a test, since it replaces the host.
  virtual void UseFakeClock() { Replace(capacity_, nullptr, Time::kFake); }
  // Only for Time::kFake. Returns once the host has done all that is due by then, even if no time passes.
  void Advance(Seconds span = {}) { clock->Advance(span, host.executors); }

  template <typename Result, typename Handler, typename Request>
  OutboxPtr Start(Result (Handler::*serve)(Request, const OutboxPtr&), const std::string& text,
                  Identity who = {}) {
    Handler& handler = std::get<Handler&>(
        std::tie(host.sessions, host.step_many, host.verify, host.streams, host.lobby, host.meshes));
    auto request = FromText<std::remove_cvref_t<Request>>(text);
    auto outbox = std::make_shared<Outbox>(std::move(who));
    outbox->Guard([&] { (handler.*serve)(std::move(request), outbox); });
    return outbox;
  }

  // The session is paused.
  Answer<v1::CreateSessionResponse> Create(const std::string& scene, const std::string& name = "s");
  Answer<v1::DeleteSessionResponse> Delete(const std::string& name = "s");
  Answer<v1::ApplyResponse> Apply(const std::string& fields, const std::string& name = "s");
  Answer<v1::StepResponse> Step(std::uint64_t ticks, const std::string& fields = "",
                                const std::string& name = "s");
  // All its chunks in one.
  v1::GetStateResponse State(const std::string& name = "s");
  v1::GetSessionResponse Describe(const std::string& name = "s");
  std::vector<std::uint64_t> Ids();

  std::shared_ptr<test::FakeClock> clock;  // Null for Time::kReal.
  std::optional<Host> running;
  Host& host = *running;

 private:
  const Capacity capacity_;
};

// A ball at [0, 0, 0] that meets the walls of group "walls" every second, from 0.5 s on.
inline const std::string kRally = R"(
  colliders { name: "room" box { half_extents: [1.5, 1.5, 1.5] } hollow: true group: "walls" }
  particles { velocity: [2, 0, 0] radius: 0.5 }
)";

inline const std::string kBallsPass = " pairs { groups: ['default', 'default'] response: PASS }";

// A ball that is thrown across a slot just as wide as itself, and so jams once, in the first tick.
inline const std::string kSlot = R"(
  colliders { plane { normal: [1, 0, 0] } } colliders { plane { normal: [1, 0, 0] } position: [0.1, 0, 0] }
  particles { position: [0.05, 0, 0] velocity: [1, 0, 2] }
)";

// Three balls at one point, of which two find no room.
inline const std::string kNoRoom = " particles { count: 3 position: [9, 0, 0] }";

// Each of its ticks takes minutes.
inline const std::string kMonster = R"(
  colliders { box { half_extents: [0.1, 0.1, 0.1] } hollow: true }
  particles { count: 100000 speed: 1e6 }
)" + kBallsPass;

inline const std::string kTriangle = "mesh { vertices: [0, 0, 0, 1, 0, 0, 0, 0, 1] triangles: [0, 1, 2] }";

}  // namespace carom::server
