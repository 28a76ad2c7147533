// Kills a server under load at random moments, and holds each successor against a server that was never
// killed.
//
// CAROM_KILLS and CAROM_KILL_SEED make a longer or another run. The seed decides each client's requests and
// the delays before the kills, but not how the threads interleave.

#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <iostream>
#include <mutex>
#include <thread>

#include "tests/end_to_end/crash/actor.h"
#include "tests/end_to_end/server/http_client.h"
#include "tests/support/server.h"

namespace carom::crash {
namespace {

std::uint64_t CheckpointsOf(const test::Server& server) {
  const std::string metrics = test::HttpGet(server.http_address(), "/metrics");
  const std::string name = "\ncarom_store_checkpoints_total ";
  const std::size_t place = metrics.find(name);
  Require(place != std::string::npos, "the metrics count no checkpoints");
  return std::stoull(metrics.substr(place + name.size()));
}

// Every actor at work on one server, until that is killed.
class Load {
 public:
  Load(test::Server& server, const std::vector<std::unique_ptr<Actor>>& actors) : server_(server) {
    // One at a time: gRPC 1.51 reads connect's errno late, after a contended lock may have changed it.
    std::vector<Calls> calls;
    while (calls.size() < actors.size()) calls.emplace_back(server.address()).WaitForConnection();
    for (std::size_t i = 0; i < actors.size(); ++i)
      threads_.emplace_back(&Load::Run, this, std::ref(*actors[i]), calls[i]);
  }
  ~Load() { Kill(); }

  // Or one has failed.
  [[nodiscard]] bool HaveAllRecovered() const { return recovered_ == threads_.size() || has_failed_; }

  // Returns what went wrong, if anything.
  std::string Kill() {
    killed_ = true;
    server_.process().Signal(SIGKILL);
    threads_.clear();
    return failures_;
  }

 private:
  void Run(Actor& actor, const Calls& calls) {
    try {
      actor.Recover(calls);
      ++recovered_;
      while (true) actor.Act(calls);
    } catch (const Unanswered& error) {
      if (!killed_) Fail(error);
    } catch (const std::exception& error) {
      Fail(error);
    }
  }

  void Fail(const std::exception& error) {
    const std::lock_guard lock(mutex_);
    failures_ += std::string(error.what()) + "\n";
    has_failed_ = true;
  }

  test::Server& server_;
  std::atomic<std::size_t> recovered_ = 0;
  std::atomic<bool> killed_ = false;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::string failures_;
  std::vector<std::jthread> threads_;
};

class Kills : public testing::Test {
 protected:
  Kills() {
    for (const auto make : {MakeLiveSessionActor, MakeSteppingActor, MakeCreatingActor, MakeMatchActor})
      actors_.push_back(make(shared_, random_()));
    const test::Server first(flags_);
    for (const auto& actor : actors_) actor->SetUp(Calls(first.address()));
  }

  void SleepUpTo(std::chrono::microseconds longest) {
    std::this_thread::sleep_for(random_() % longest.count() * std::chrono::microseconds(1));
  }

  // While it opens the store, or soon after.
  void KillAtStart() {
    std::vector<std::string> command{test::ProgramPath("caromd"), "--listen", "127.0.0.1:0", "--http",
                                     "127.0.0.1:0"};
    command.insert(command.end(), flags_.begin(), flags_.end());
    test::Process process(command);
    SleepUpTo(start_up_);
    process.Signal(SIGKILL);
    const test::Outcome outcome = process.Wait();
    ASSERT_EQ(outcome.exit_code, 128 + SIGKILL) << outcome.err;
  }

  // While it recovers its sessions, and the clients retry and check.
  void KillInRecovery() {
    test::Server server(flags_);
    Load load(server, actors_);
    SleepUpTo(std::chrono::milliseconds(50));
    ASSERT_EQ(load.Kill(), "") << server.Log();
  }

  void KillUnderLoad() {
    const auto start = std::chrono::steady_clock::now();
    test::Server server(flags_);
    start_up_ =
        std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
    Load load(server, actors_);
    EXPECT_TRUE(test::WaitUntil([&] { return load.HaveAllRecovered(); }));
    SleepUpTo(std::chrono::milliseconds(800));
    checkpoints_ += CheckpointsOf(server);
    SleepUpTo(std::chrono::milliseconds(20));
    ASSERT_EQ(load.Kill(), "") << server.Log();
  }

  const std::uint64_t seed_ = Setting("CAROM_KILL_SEED", 1);
  std::mt19937_64 random_{seed_};
  const test::TempFolder folder_;
  const std::vector<std::string> flags_{"--store", folder_.path() / "sessions.db", "--threads", "2"};
  const test::Server reference_{{"--store", "memory", "--threads", "2"}};
  SharedState shared_{Calls(reference_.address())};
  std::vector<std::unique_ptr<Actor>> actors_;
  std::chrono::microseconds start_up_ = std::chrono::milliseconds(20);
  std::uint64_t checkpoints_ = 0;
};

TEST_F(Kills, LoseNothingThatWasAcknowledgedAndApplyNothingTwice) {
  const std::uint64_t kills = Setting("CAROM_KILLS", 20);
  std::array<std::uint64_t, 3> counts{};
  for (std::uint64_t kill = 1; kill <= kills && !HasFailure(); ++kill) {
    SCOPED_TRACE("seed " + std::to_string(seed_) + ", kill " + std::to_string(kill));
    const std::uint64_t moment = std::min<std::uint64_t>(random_() % 8, 2);
    ++counts.at(moment);
    if (moment == 0) KillAtStart();
    if (moment == 1) KillInRecovery();
    if (moment == 2) KillUnderLoad();
  }
  if (HasFailure()) return;

  const test::Server last(flags_);
  for (const auto& actor : actors_) actor->Recover(Calls(last.address()));
  std::cout << "Kills: " << counts[0] << " at the start, " << counts[1] << " in recovery, " << counts[2]
            << " under load, over at least " << checkpoints_ << " checkpoints\n"
            << shared_.counts;
  // The kills must have met calls in flight.
  EXPECT_GT(shared_.counts.retries, 0U);
}

}  // namespace
}  // namespace carom::crash
