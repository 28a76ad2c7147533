// Leases, with the parts of a server in this process, a real PostgreSQL, and clocks that only the test moves.
#include <fmt/format.h>

#include <array>
#include <map>
#include <random>
#include <sstream>

#include "server/cluster/membership.h"
#include "server/store/postgres/postgres_store.h"
#include "tests/session/hosted.h"
#include "tests/support/postgres.h"

namespace carom::cluster {
namespace {

using namespace std::chrono_literals;

// Takes real time out of the database. It seems to have been up for an hour, and a lease runs out only when
// a test says so. The table `probes` counts each server's joins and renewals, and can make them fail.
constexpr const char* kStopDatabaseTime = R"(
DO $$ BEGIN
  EXECUTE replace(pg_get_functiondef('carom.evict'::regproc), 'pg_postmaster_start_time()',
                  $new$pg_postmaster_start_time() - interval '1 hour'$new$);
END $$;
CREATE TABLE public.probes (name text PRIMARY KEY, renewals bigint DEFAULT 0, fails boolean DEFAULT false);
INSERT INTO public.probes (name) VALUES ('a'), ('b'), ('c');
CREATE FUNCTION public.probe() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  UPDATE public.probes SET renewals = renewals + 1 WHERE name = NEW.name AND NOT fails;
  IF NOT FOUND THEN
    RAISE 'the test refuses this renewal';
  END IF;
  NEW.expires := NEW.expires + interval '1 hour';
  RETURN NEW;
END $$;
CREATE TRIGGER probe BEFORE INSERT OR UPDATE OF expires ON carom.members
FOR EACH ROW WHEN (NEW.expires > now()) EXECUTE FUNCTION public.probe())";

// A server without ports. Its membership's jobs run within Advance, on the test's thread.
struct LeasedServer {
  explicit LeasedServer(const std::string& url) : host({.threads = 1}, store::OpenPostgres(url), clock) {
    host.factory.SetNameReserver(std::bind_front(&HeldNames::Reserve, &names));
  }

  void Advance(Seconds span = {}) { clock->Advance(span, host.executors); }
  void Create(const std::string& name) {
    const auto caller = std::make_shared<server::Outbox>();
    host.sessions.CreateSession(FromText<v1::CreateSessionRequest>("paused: true session: '" + name + "'"),
                                caller);
    server::Drain<v1::CreateSessionResponse>(*caller).last();
  }

  std::shared_ptr<test::FakeClock> clock = std::make_shared<test::FakeClock>();
  server::Host host;
  store::Store& store = host.store_writer->store();
  HeldNames names{store, host.registry, host.recovery, host.shutdown};
  Peers peers{*store.directory(), access::CertificateIn(access::MakeClusterSecret())};
  Membership membership{*store.directory(),
                        names,
                        peers,
                        host.shutdown,
                        LoadMeter(1, host.memory.held, names, host.quotas.sessions),
                        host.metrics,
                        *clock,
                        [](const std::function<void()>& job) { job(); }};
};

class Leases : public ::testing::Test {
 protected:
  Leases() {
    database_.Query(kStopDatabaseTime);
    // Without an address, no server dials another.
    a_.membership.Join("a", "");
    b_.membership.Join("b", "");
  }

  void FailRenewals(const std::string& name, bool fails) {
    database_.Query(fmt::format("UPDATE public.probes SET fails = {} WHERE name = '{}'", fails, name));
  }
  void ExpireInDatabase(const std::string& name) {
    database_.Query("UPDATE carom.members SET expires = now() - interval '1 s' WHERE name = '" + name + "'");
  }
  std::string Members() {
    return database_.Query("SELECT string_agg(name, ' ' ORDER BY name) FROM carom.members");
  }

  test::Postgres database_;
  LeasedServer a_{database_.url()};
  LeasedServer b_{database_.url()};
};

TEST_F(Leases, AreRenewedEverySecond) {
  const auto renewals = [&] {
    return database_.Query("SELECT renewals - 1 FROM public.probes WHERE name = 'a'");
  };
  a_.Advance(10s - 1us);
  EXPECT_EQ(renewals(), "9");
  a_.Advance(1us);
  EXPECT_EQ(renewals(), "10");
  EXPECT_TRUE(a_.membership.is_serving());
}

TEST_F(Leases, LapseHalfASecondEarlyAndHoldAgainWithTheNextRenewal) {
  a_.Create("s");
  const MemberId id = a_.membership.id();
  FailRenewals("a", true);
  a_.Advance(4500ms - 1us);
  EXPECT_TRUE(a_.membership.is_serving() && a_.host.monitor.is_healthy());
  a_.Advance(1us);
  EXPECT_FALSE(a_.membership.is_serving() || a_.host.monitor.is_healthy());

  // A renewal that fails is repeated five times a second.
  FailRenewals("a", false);
  a_.Advance(100ms - 1us);
  EXPECT_FALSE(a_.membership.is_serving());
  a_.Advance(1us);
  EXPECT_TRUE(a_.membership.is_serving() && a_.host.monitor.is_healthy());
  EXPECT_EQ(a_.membership.id(), id);
  EXPECT_TRUE(a_.host.registry.Has("s"));
}

TEST_F(Leases, AFrozenServerLosesItsSessionsAndJoinsAgainWithoutThem) {
  a_.Create("s");
  const MemberId id = a_.membership.id();
  b_.Advance(5s);
  EXPECT_EQ(Members(), "a b");
  ExpireInDatabase("a");
  b_.Advance(1s);
  EXPECT_EQ(Members(), "b");
  EXPECT_NO_THROW(std::ignore = b_.host.registry.Find("s"));

  a_.clock->Jump(6s);
  EXPECT_FALSE(a_.membership.is_serving());
  a_.Advance();
  EXPECT_EQ(Members(), "a b");
  EXPECT_TRUE(a_.membership.is_serving());
  EXPECT_NE(a_.membership.id(), id);
  EXPECT_FALSE(a_.host.registry.Has("s") || a_.names.Holds("s"));
}

TEST_F(Leases, NobodyIsEvictedForSevenSecondsAfterAnOutage) {
  FailRenewals("b", true);
  b_.Advance(3s);
  ExpireInDatabase("a");
  FailRenewals("b", false);
  b_.Advance(200ms + 7s - 1us);
  EXPECT_EQ(Members(), "a b");
  b_.Advance(1us);
  EXPECT_EQ(Members(), "b");
}

TEST_F(Leases, RandomFreezesAndOutagesNeverGiveASessionTwoServers) {
  constexpr std::uint64_t kSeed = 1;
  constexpr auto kStep = 1s;
  constexpr int kStepsWithFaults = 80;
  // Longer than the pause in evictions after an outage.
  constexpr int kStepsToHeal = 10;
  enum class Fault { kNone, kFrozen, kOutage };
  struct Model {
    std::string name;
    LeasedServer& server;
    Fault fault = Fault::kNone;
    std::uint64_t renewals = 1;
    std::chrono::milliseconds since_renewal{};
  };
  LeasedServer c(database_.url());
  c.membership.Join("c", "");
  std::array<Model, 3> models{{{"a", a_}, {"b", b_}, {"c", c}}};
  for (Model& model : models) model.server.Create(model.name);

  std::mt19937_64 random(kSeed);
  int evictions = 0;
  for (int step = 0; step < kStepsWithFaults + kStepsToHeal; ++step) {
    SCOPED_TRACE(fmt::format("seed {}, step {}", kSeed, step));
    for (Model& model : models) {
      if (step == kStepsWithFaults || (step < kStepsWithFaults && random() % 8 == 0)) {
        const bool begins = step < kStepsWithFaults && model.fault == Fault::kNone;
        model.fault = !begins ? Fault::kNone : random() % 2 == 0 ? Fault::kFrozen : Fault::kOutage;
        FailRenewals(model.name, model.fault == Fault::kOutage);
      }
      model.server.clock->Jump(kStep);
      model.since_renewal += kStep;
      if (model.since_renewal == 5s) ExpireInDatabase(model.name);
    }
    for (Model& model : models) {
      const MemberId id = model.server.membership.id();
      if (model.fault != Fault::kFrozen) model.server.Advance();
      if (id != 0 && model.server.membership.id() != id) ++evictions;
    }

    std::istringstream rows(
        database_.Query("SELECT renewals || ' ' || coalesce(id, 0) FROM public.probes LEFT JOIN "
                        "carom.members USING (name) ORDER BY name"));
    std::map<std::string, int> servers_by_session;
    for (Model& model : models) {
      std::uint64_t renewals = 0;
      MemberId id_in_database = 0;
      rows >> renewals >> id_in_database;
      if (std::exchange(model.renewals, renewals) != renewals) model.since_renewal = {};
      if (model.fault == Fault::kNone) {
        ASSERT_EQ(model.since_renewal, 0s) << model.name;
      }
      ASSERT_EQ(model.server.membership.is_serving(), model.since_renewal < 4500ms) << model.name;
      if (!model.server.membership.is_serving()) continue;
      ASSERT_EQ(model.server.membership.id(), id_in_database) << model.name;
      for (const v1::SessionInfo& info : model.server.host.monitor.SessionInfos())
        ASSERT_EQ(++servers_by_session[info.name()], 1) << info.name();
    }
    if (step + 1 == kStepsWithFaults + kStepsToHeal) {
      EXPECT_EQ(servers_by_session.size(), models.size());
    }
  }
  EXPECT_GT(evictions, 0);
}

}  // namespace
}  // namespace carom::cluster
