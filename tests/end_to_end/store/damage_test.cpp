// A server that finds one session's data changed or missing.
#include "server/store/sqlite/connection.h"
#include "tests/end_to_end/store/fixture.h"

namespace carom::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Harm {
  const char* name;
  // Deletes something of the session `hurt`, or picks the row of `table` in which a bit is flipped.
  const char* sql;
  const char* table;
  const char* report;
};

void PrintTo(const Harm& harm, std::ostream* out) { *out << harm.name; }

class Damaged : public StoredSessions {
 protected:
  // Leaves `hurt` as a snapshot with a mesh, and three rows after it.
  void FillAndKill() {
    Start();
    Create("source", kRoom + MeshFloor());
    Step("source", 5);
    Do(kSessions + "ForkSession", "source: 'source' session: 'hurt' paused: true");
    Do(kSessions + "DeleteSession", "session: 'source'");
    for (int i = 0; i < 3; ++i) Do(kSessions + "Apply", Increment("hurt"));
    Create("well", kRoom, "");
    Do(kSessions + "Apply", Increment("well"));
    Kill();
  }

  void Inflict(const Harm& harm) {
    store::sqlite::Connection connection(disk_.store(), store::sqlite::Connection::Mode::kWrite);
    connection.RunScript("CREATE TEMP VIEW hurt AS SELECT id FROM sessions WHERE name = 'hurt'");
    const std::int64_t row = connection.Run(harm.sql);
    ASSERT_NE(row, 0);
    if (harm.table == nullptr) return;
    std::string bytes = connection.ReadBlob(harm.table, row);
    bytes[bytes.size() / 2] ^= 1;
    connection.FillBlob(harm.table, row, bytes);
  }
};

constexpr Harm kFlippedMesh{"FlippedMesh", "SELECT id FROM meshes", "meshes", "does not have its hash"};
constexpr Harm kFlippedRow{"FlippedRow", "SELECT max(rowid) FROM recent WHERE session IN hurt", "recent",
                           "of the journal fails its checksum"};

class EachHarm : public Damaged, public testing::WithParamInterface<Harm> {};

INSTANTIATE_TEST_SUITE_P(
    Damaged, EachHarm,
    testing::Values(kFlippedMesh, kFlippedRow,
                    Harm{"FlippedHead", "SELECT rowid FROM parts WHERE session IN hurt AND part = 0", "parts",
                         "part 0 of the checkpoint fails its checksum"},
                    Harm{"FlippedPart", "SELECT rowid FROM parts WHERE session IN hurt AND part = 1", "parts",
                         "part 1 of the checkpoint fails its checksum"},
                    Harm{"MissingMesh", "DELETE FROM meshes RETURNING 1", nullptr, "a mesh is missing"},
                    Harm{"MissingPart", "DELETE FROM parts WHERE session IN hurt AND part = 1 RETURNING 1",
                         nullptr, "part 1 of the checkpoint is missing"},
                    Harm{"MissingLastRow",
                         "DELETE FROM recent WHERE rowid = (SELECT max(rowid) FROM recent WHERE session IN "
                         "hurt) RETURNING 1",
                         nullptr, "of the journal is missing"}),
    testing::PrintToStringParamName());

TEST_P(EachHarm, SetsItsSessionAsideWhileTheOthersRun) {
  const std::string report = GetParam().report;
  FillAndKill();
  Inflict(GetParam());
  Start();
  const auto is_lost = AllOf(StartsWith("DATA_LOSS"), HasSubstr(report));
  EXPECT_THAT(Try(kSessions + "GetState", "session: 'hurt'"), is_lost);
  EXPECT_THAT(Try(kSessions + "Apply", Increment("hurt")), is_lost);
  EXPECT_NE(Try(kSessions + "CreateSession", "session: 'hurt'"), "OK");
  EXPECT_EQ(Count("well"), 1);
  EXPECT_TRUE(Advances("well"));
  const auto list = Get<v1::ListSessionsResponse>(kSessions + "ListSessions", "");
  ASSERT_EQ(list.sessions_size(), 2);
  EXPECT_EQ(list.sessions(0).name(), "hurt");
  EXPECT_THAT(list.sessions(0).set_aside(), HasSubstr(report));
  EXPECT_EQ(list.sessions(1).set_aside(), "");
  EXPECT_EQ(Metric("carom_sessions_set_aside"), 1);
  EXPECT_TRUE(server_->Logs("session set aside") && server_->Logs(report)) << server_->Log();
  EXPECT_TRUE(BecomesHealthy());

  Do(kSessions + "DeleteSession", "session: 'hurt'");
  EXPECT_EQ(Metric("carom_sessions_set_aside"), 0);
  Create("hurt");
  Start();
  EXPECT_EQ(Count("hurt"), 0);
  EXPECT_EQ(Sql("SELECT count(*) FROM meshes"), 0);
}

TEST_F(Damaged, SessionIsKeptAsItIsAndComesBackOnceItIsMended) {
  FillAndKill();
  Inflict(kFlippedRow);
  Start();
  EXPECT_THAT(Try(kSessions + "GetState", "session: 'hurt'"), StartsWith("DATA_LOSS"));
  server_->Stop();
  Inflict(
      {.sql = "SELECT rowid FROM journal WHERE session IN hurt ORDER BY position DESC", .table = "journal"});
  Start();
  EXPECT_EQ(Count("hurt"), 3);
}

TEST_F(Damaged, MeshIsMendedByANewSessionThatUsesIt) {
  FillAndKill();
  Inflict(kFlippedMesh);
  Start();
  EXPECT_THAT(Try(kSessions + "GetState", "session: 'hurt'"), StartsWith("DATA_LOSS"));
  Create("new", kRoom + MeshFloor());
  Start();
  EXPECT_EQ(Count("new"), 0);
  EXPECT_EQ(Count("hurt"), 3);
}

}  // namespace
}  // namespace carom::test
