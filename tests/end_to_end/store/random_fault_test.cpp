// Disk faults, kills and power cuts at random moments, while clients send commands as fast as they can.
#include <array>
#include <atomic>
#include <cstdlib>
#include <random>
#include <thread>

#include "tests/end_to_end/store/fixture.h"

namespace carom::test {
namespace {

std::uint64_t Setting(const char* variable, std::uint64_t otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoull(value) : otherwise;
}

class RandomFaults : public StoredSessions {
 protected:
  static constexpr std::size_t kClients = 3;

  static std::string SessionOf(std::size_t client) { return "s" + std::to_string(client); }

  // Only this client changes its session, and it repeats each command until that is acknowledged. So after
  // the nth the counter is n, unless one was lost or applied twice.
  void RunClient(std::size_t client, const std::stop_token& stop) {
    const std::string session = SessionOf(client);
    const auto insist = [&](const char* method, const std::string& request,
                            google::protobuf::Message* reply) {
      return WaitUntil(
                 [&] { return stop.stop_requested() || Try(kSessions + method, request, reply) == "OK"; }) &&
             !stop.stop_requested();
    };
    // The second client's commands are large, so that faults also meet checkpoints and the log's own.
    std::string ballast;
    for (int i = 0; client == 1 && i < 40; ++i) {
      ballast += " commands { set_metadata { entries { key: 'k' value: '" + std::string(500, 'v') + "' } } }";
    }
    for (std::int64_t count = 1;; ++count) {
      v1::GetSessionResponse seen;
      if (!insist("Apply", Increment(session, std::to_string(count)) + ballast, nullptr)) return;
      acknowledged_[client] = count;
      if (!insist("GetSession", "session: '" + session + "'", &seen)) return;
      ASSERT_EQ(seen.standing().counters().at(0).value(), count) << session;
    }
  }

  [[nodiscard]] bool AllClientsGoOn() {
    for (const std::atomic<std::int64_t>& count : acknowledged_) {
      const std::int64_t before = count;
      if (!WaitUntil([&] { return count > before + 1 || HasFailure(); })) return false;
    }
    return !HasFailure();
  }

  std::array<std::atomic<std::int64_t>, kClients> acknowledged_{};
};

TEST_F(RandomFaults, LoseNoAcknowledgedCommandAndApplyNoneTwice) {
  constexpr DiskFault kFaults[] = {DiskFault::kFull,       DiskFault::kWriteError, DiskFault::kTornWrite,
                                   DiskFault::kShortWrite, DiskFault::kSyncError,  DiskFault::kHangingSync};
  const std::uint64_t seed = Setting("CAROM_FAULT_SEED", 1);
  const std::uint64_t rounds = Setting("CAROM_FAULT_ROUNDS", 18);
  std::mt19937_64 random(seed);
  Start();
  for (std::size_t client = 0; client < kClients; ++client) Create(SessionOf(client), kRoom, "");
  std::vector<std::jthread> clients;
  clients.reserve(kClients);
  for (std::size_t client = 0; client < kClients; ++client) {
    clients.emplace_back([this, client](const std::stop_token& stop) { RunClient(client, stop); });
  }

  for (std::uint64_t round = 0; round < rounds; ++round) {
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", round " << round);
    const DiskFault fault = kFaults[round % std::size(kFaults)];
    const bool hits_syncs = fault == DiskFault::kSyncError || fault == DiskFault::kHangingSync;
    disk_.Set(fault, static_cast<std::int64_t>(random() % (hits_syncs ? 100 : 2000)));
    ASSERT_TRUE(WaitUntil([&] { return disk_.hits() > 0 || HasFailure(); }));
    if (random() % 2 == 0) {
      disk_.Set(DiskFault::kNone);
      ASSERT_TRUE(AllClientsGoOn()) << server_->Log();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 30));
    Kill();
    disk_.Set(DiskFault::kNone);
    if (random() % 3 > 0) disk_.CutPower();
    Start();
    ASSERT_TRUE(AllClientsGoOn()) << server_->Log();
  }

  clients.clear();
  for (std::size_t client = 0; client < kClients; ++client) {
    const std::string request = "session: '" + SessionOf(client) + "'";
    EXPECT_FALSE(Get<v1::VerifySessionResponse>(kSessions + "VerifySession", request).has_differs_at());
    EXPECT_FALSE(Info(SessionOf(client)).has_diverged_at());
  }
  EXPECT_EQ(Sql("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

}  // namespace
}  // namespace carom::test
