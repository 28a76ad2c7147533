#include "clients/cpp/files/replacing_file.h"

#include <gmock/gmock.h>

#include <iterator>

#include "clients/cpp/files/file_error.h"
#include "tests/support/temp_folder.h"

namespace carom::files {
namespace {

namespace fs = std::filesystem;

class Replacing : public testing::Test {
 protected:
  [[nodiscard]] auto FileCount() const {
    return std::distance(fs::directory_iterator(folder_.path()), fs::directory_iterator());
  }

  test::TempFolder folder_;
  fs::path path_ = folder_.Write("file", "old");
};

TEST_F(Replacing, ShowsNothingNewUntilTheCommit) {
  ReplacingFile file(path_);
  file.Write("ne");
  file.Write("w");
  EXPECT_EQ(test::ReadFile(path_), "old");
  file.Commit();
  EXPECT_EQ(test::ReadFile(path_), "new");
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Replacing, LeavesNoTraceWithoutACommit) {
  ReplacingFile(path_).Write("new");
  ReplacingFile(folder_.path() / "other").Write("new");
  EXPECT_EQ(test::ReadFile(path_), "old");
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Replacing, KeepsALinkAndThePermissions) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path_, kPrivate);
  const fs::path link = folder_.path() / "link";
  fs::create_symlink(path_, link);
  ReplacingFile file(link);
  file.Write("new");
  file.Commit();
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(test::ReadFile(path_), "new");
  EXPECT_EQ(fs::status(path_).permissions(), kPrivate);
}

TEST_F(Replacing, RefusesAFolder) {
  EXPECT_THAT([&] { const ReplacingFile file(folder_.path()); },
              testing::ThrowsMessage<FileError>(testing::HasSubstr("cannot be written: Is a directory")));
}

}  // namespace
}  // namespace carom::files
