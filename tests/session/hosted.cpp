#include "tests/session/hosted.h"

#include <fmt/format.h>

#include <thread>

#include "tests/support/wait.h"

namespace carom::server {

std::variant<std::string, Status> Await(Outbox& outbox) {
  const auto deadline = SteadyClock::now() + test::kTimeout;
  while (SteadyClock::now() < deadline) {
    const Outbox::Item item = outbox.Take();
    if (const auto* status = std::get_if<Status>(&item)) return *status;
    if (const auto* message = std::get_if<Message>(&item)) {
      std::string bytes;
      for (const SharedBytes& piece : message->pieces()) bytes += *piece;
      return bytes;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  throw std::runtime_error("the call neither answered nor ended");
}

void Hosted::Replace(const Capacity& capacity, std::unique_ptr<store::Store> store, Time time) {
  running.reset();
  clock = time == Time::kFake ? std::make_shared<test::FakeClock>() : nullptr;
  running.emplace(capacity, std::move(store), clock ? clock : MakeSystemClock());
}

Answer<v1::CreateSessionResponse> Hosted::Create(const std::string& scene, const std::string& name) {
  return Drain<v1::CreateSessionResponse>(
      *Start(&SessionsHandler::CreateSession,
             fmt::format("session: '{}' paused: true scene {{ {} }}", name, scene)));
}

Answer<v1::DeleteSessionResponse> Hosted::Delete(const std::string& name) {
  return Drain<v1::DeleteSessionResponse>(*Start(&SessionsHandler::DeleteSession, "session: '" + name + "'"));
}

Answer<v1::ApplyResponse> Hosted::Apply(const std::string& fields, const std::string& name) {
  return Drain<v1::ApplyResponse>(*Start(&SessionsHandler::Apply, "session: '" + name + "' " + fields));
}

Answer<v1::StepResponse> Hosted::Step(std::uint64_t ticks, const std::string& fields,
                                      const std::string& name) {
  return Drain<v1::StepResponse>(
      *Start(&SessionsHandler::Step, fmt::format("session: '{}' ticks: {} {}", name, ticks, fields)));
}

v1::GetStateResponse Hosted::State(const std::string& name) {
  const auto answer =
      Drain<v1::GetStateResponse>(*Start(&SessionsHandler::GetState, "session: '" + name + "'"));
  if (!answer.status.ok()) throw std::runtime_error(answer.status.message);
  v1::GetStateResponse state;
  for (const auto& chunk : answer.messages) state.MergeFrom(chunk);
  return state;
}

v1::GetSessionResponse Hosted::Describe(const std::string& name) {
  return Drain<v1::GetSessionResponse>(*Start(&SessionsHandler::GetSession, "session: '" + name + "'"))
      .last();
}

std::vector<std::uint64_t> Hosted::Ids() {
  const v1::GetStateResponse state = State();
  std::vector<std::uint64_t> ids;
  for (const v1::Particle& particle : state.particles()) ids.push_back(particle.id());
  return ids;
}

}  // namespace carom::server
