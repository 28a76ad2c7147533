// WatchSessions on one server.
#include <chrono>
#include <string>
#include <vector>

#include "tests/lobby/hosted_game.h"

namespace carom::server {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The next message, as "-removed" and "+added".
std::vector<std::string> NextChanges(const OutboxPtr& watch) {
  const auto response = Next<v1::WatchSessionsResponse>(*watch);
  std::vector<std::string> changes;
  for (const std::string& name : response.removed()) changes.push_back("-" + name);
  for (const v1::SessionInfo& info : response.added()) changes.push_back("+" + info.name());
  return changes;
}

class Watching : public HostedGame {
 protected:
  OutboxPtr Watch(const std::string& fields = "", Identity who = {}) {
    return Start(&SessionsHandler::WatchSessions, fields, std::move(who));
  }
};

TEST_F(Watching, TellsOfTheSessionsThatThereAreAndOfEachThatComesOrGoes) {
  UseFakeClock();
  Create(kTable).last();
  const OutboxPtr all = Watch(), matches = Watch("game: 's'"), room = Watch("labels { key: 'room' }");
  EXPECT_THAT(NextChanges(all), ElementsAre("+s"));
  EXPECT_THAT(NextChanges(matches), IsEmpty());
  EXPECT_THAT(NextChanges(room), IsEmpty());

  Create("", "stray").last();
  Delete("stray").last();
  EXPECT_THAT(NextChanges(all), ElementsAre("+stray"));
  EXPECT_THAT(NextChanges(all), ElementsAre("-stray"));
  const v1::Ticket open = Match().last();
  const std::string ours = Match("labels { key: 'room' value: 'ours' }").last().session();
  EXPECT_THAT(NextChanges(matches), ElementsAre("+" + open.session()));
  EXPECT_THAT(NextChanges(matches), ElementsAre("+" + ours));
  EXPECT_EQ(Next<v1::WatchSessionsResponse>(*room).added(0).labels().at("room"), "ours");

  Leave(open).last();
  Advance(std::chrono::seconds(10));
  EXPECT_THAT(NextChanges(matches), ElementsAre("-" + open.session()));
  host.shutdown.Stop();
  EXPECT_EQ(Drain<v1::WatchSessionsResponse>(*room).status.code, Code::kUnavailable);
}

TEST_F(Watching, ShowsOnlyWhatTheTokenCoversAndUnlistedMatchesOnlyToAdmins) {
  Create(kTable).last();
  Create("", "other").last();
  const OutboxPtr viewer = Watch("", {.role = Role::kViewer, .scope = "s"}),
                  admin = Watch("", {.scope = "s"});
  EXPECT_THAT(NextChanges(viewer), ElementsAre("+s"));
  EXPECT_THAT(NextChanges(admin), ElementsAre("+s"));
  Delete("other").last();
  const std::string secret = Match("unlisted: true").last().session();
  Delete(secret).last();
  const std::string open = Match().last().session();
  EXPECT_THAT(NextChanges(viewer), ElementsAre("+" + open));
  EXPECT_THAT(NextChanges(admin), ElementsAre("+" + secret));
}

TEST_F(Watching, ACallerWhoIsBehindGetsTheSumOfTheChanges) {
  Create("", "old").last();
  const OutboxPtr watch = Watch();
  for (int i = 0; i < 100; ++i) {
    Create("", "brief").last();
    Delete("brief").last();
  }
  Delete("old").last();
  Create("", "old").last();
  int messages = 1;
  std::vector<std::string> changes = NextChanges(watch);
  for (; changes.size() < 2; ++messages) changes = NextChanges(watch);
  EXPECT_THAT(changes, ElementsAre("-brief", "-old", "+old"));
  EXPECT_EQ(messages, 17);
}

}  // namespace
}  // namespace carom::server
