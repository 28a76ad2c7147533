// The store's file as an operator meets it: where it is, who may open it, and how large it gets.
#include <algorithm>

#include "tests/end_to_end/store/fixture.h"

namespace carom::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class StoreFile : public StoredSessions {
 protected:
  static void ExpectRefusal(const fs::path& store, const std::string& cause) {
    const Outcome outcome = RunProgram(
        {ProgramPath("caromd"), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--store", store});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(store.string()), HasSubstr(cause)));
  }

  void ExpectDefaultStoreAt(const fs::path& file) {
    Start();
    Create("s");
    Start();
    EXPECT_TRUE(Info("s").paused());
    EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
    EXPECT_EQ(fs::status(file.parent_path()).permissions(), fs::perms::owner_all);
  }

  TempFolder folder_;
};

TEST_F(StoreFile, IsUnderXdgDataHomeOrElseHome) {
  flags_.clear();
  const fs::path home = folder_.path() / "home";
  environment_ = {{"XDG_DATA_HOME", folder_.path() / "data"}, {"HOME", home}};
  ExpectDefaultStoreAt(folder_.path() / "data/carom/sessions.db");
  EXPECT_FALSE(fs::exists(home));
  // The XDG specification counts an empty value as none.
  environment_["XDG_DATA_HOME"] = "";
  ExpectDefaultStoreAt(home / ".local/share/carom/sessions.db");
}

TEST_F(StoreFile, IsNotMadeForAStoreInMemory) {
  flags_ = {"--store", "memory"};
  environment_ = {{"XDG_DATA_HOME", folder_.path()}, {"HOME", folder_.path()}};
  Start();
  Create("s");
  EXPECT_TRUE(Info("s").ephemeral());
  EXPECT_EQ(server_->Stop().exit_code, 0);
  EXPECT_TRUE(fs::is_empty(folder_.path()));
  EXPECT_FALSE(fs::exists("memory"));
  Start();
  EXPECT_THAT(Try(kSessions + "GetSession", "session: 's'"), StartsWith("NOT_FOUND"));
}

TEST_F(StoreFile, RefusesASecondServerAndGoesOnForTheFirst) {
  Start();
  Create("s");
  fs::create_symlink(disk_.store(), folder_.path() / "link.db");
  ExpectRefusal(disk_.store(), "in use by another server");
  ExpectRefusal(folder_.path() / "link.db", "in use by another server");
  Do(kSessions + "Apply", Increment("s"));
  Start();
  EXPECT_EQ(Count("s"), 1);
}

TEST_F(StoreFile, FromANewerReleaseOrOfAnotherKindIsRefusedAndLeftAlone) {
  Start();
  Create("s");
  server_->Stop();
  Sql("PRAGMA user_version = 2");
  const std::string before = ReadFile(disk_.store());
  ExpectRefusal(disk_.store(), "from a newer release");
  EXPECT_TRUE(ReadFile(disk_.store()) == before);

  const std::string scene = folder_.Write("scene.yaml", "particles: []\n");
  ExpectRefusal(scene, "not a store");
  EXPECT_EQ(ReadFile(scene), "particles: []\n");
  ExpectRefusal(folder_.path(), "names a folder");
}

TEST_F(StoreFile, BackupOfARunningServerOpens) {
  Start();
  Create("s", kRoom + MeshFloor(), "");
  Do(kSessions + "Apply", Increment("s"));
  const std::string backup = folder_.path() / "backup.db";
  ASSERT_EQ(RunProgram({"sqlite3", "-init", "/dev/null", disk_.store(), ".backup " + backup}).exit_code, 0);
  Do(kSessions + "Apply", Increment("s"));
  Start();
  EXPECT_EQ(Count("s"), 2);
  flags_ = {"--store", backup};
  Start();
  EXPECT_EQ(Count("s"), 1);
}

TEST_F(StoreFile, HasEachMeshOnceAndOnlyWhileASessionNeedsIt) {
  const auto meshes = [&] { return Sql("SELECT count(*) FROM meshes"); };
  Start();
  Create("a", MeshFloor(1));
  Create("b", MeshFloor(1));
  Create("ephemeral", MeshFloor(2), "ephemeral: true");
  EXPECT_EQ(meshes(), 1);
  Do(kSessions + "DeleteSession", "session: 'a'");
  EXPECT_EQ(meshes(), 1);
  Do(kSessions + "DeleteSession", "session: 'b'");
  EXPECT_EQ(meshes(), 0);

  Create("c");
  Do(kSessions + "Apply",
     "session: 'c' commands { add_collider" + MeshFloor(3).substr(sizeof "colliders") + " }");
  Do(kSessions + "Apply", "session: 'c' commands { remove_collider { name: 'floor' } }");
  EXPECT_EQ(meshes(), 1);  // The journal still names it.
  EXPECT_TRUE(WaitUntil([&] {
    Step("c", 10'000);
    return meshes() == 0;
  }));
  Start();
  EXPECT_EQ(Describe("c").setting().colliders_size(), 1);
}

TEST_F(StoreFile, StopsGrowingUnderSteadyLoad) {
  Start();
  Create("s");
  // A commit of 100 kB.
  std::string batch = "session: 's'";
  for (int i = 0; i < 200; ++i) {
    batch += " commands { set_metadata { entries { key: 'k' value: '" + std::string(500, 'v') + "' } } }";
  }
  const auto largest_size_in = [&](int rounds) {
    double largest = 0;
    for (int round = 0; round < rounds; ++round) {
      Do(kSessions + "Apply", batch);
      Step("s", 60);
      largest = std::max(largest, Metric("carom_store_bytes"));
    }
    return largest;
  };
  const double early = largest_size_in(60);
  EXPECT_GT(early, 100'000);
  EXPECT_LT(largest_size_in(120), early + 2'000'000);
  EXPECT_GT(Metric("carom_store_checkpoints_total"), 10);
}

}  // namespace
}  // namespace carom::test
