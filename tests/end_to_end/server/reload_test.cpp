// A real caromd whose certificate and secret change while it runs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>

#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/raw_call.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kNewSecret = "another secret that only these tests know, 9876543210";

TEST(Reload, SighupLeavesAServerWithNothingToReloadRunning) {
  Server server;
  server.process().Signal(SIGHUP);
  ASSERT_TRUE(server.Logs("reloading"));
  EXPECT_EQ(Ask(NewLink(server.address()), kSessions + "ListSessions", "").code(), grpc::OK);
  EXPECT_EQ(server.Stop().exit_code, 0);
}

TEST(Reload, ANewSecretHoldsForNewCallsAndOpenStreamsGoOn) {
  const TempFolder folder;
  Server server({"--secret-file", folder.Write("secret", kSecret)});
  const Link link = NewLink(server.address());
  const std::string before = TokenFor("admin", "*");
  const std::string after = SignToken(ClaimsFor("admin", "*"), kNewSecret);
  ASSERT_EQ(Ask(link, kSessions + "CreateSession", before, "session: 'game'").code(), grpc::OK);
  RawCall stream(link, kStreams + "Follow", before);
  ASSERT_TRUE(stream.Write("session: 'game' credits: 1") && stream.Read());

  folder.Write("secret", "too short");
  server.process().Signal(SIGHUP);
  ASSERT_TRUE(server.Logs(R"("secret not reloaded","error":"--secret-file: the file is shorter)"));
  EXPECT_THAT(HttpGet(server.http_address(), "/metrics", before), HasSubstr("\ncarom_reload_failing 1\n"));

  folder.Write("secret", kNewSecret);
  server.process().Signal(SIGHUP);
  ASSERT_TRUE(server.Logs("secret reloaded"));
  EXPECT_EQ(Ask(link, kSessions + "ListSessions", before).code(), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Ask(link, kSessions + "Apply", after, "session: 'game' commands { spawn {} }").code(), grpc::OK);
  EXPECT_THAT(HttpGet(server.http_address(), "/metrics", after), HasSubstr("\ncarom_reload_failing 0\n"));
  EXPECT_TRUE(stream.Write("credits: 1") && stream.Read());
  EXPECT_THAT(server.Stop().err, AllOf(Not(HasSubstr(kNewSecret)), Not(HasSubstr("too short"))));
}

class Renewal : public ::testing::Test {
 protected:
  // As the kubelet does, it turns one link to a folder with both files.
  void Install(const SelfSigned& files) const {
    fs::create_directory_symlink(fs::path(files.key()).parent_path(), folder.path() / "next");
    fs::rename(folder.path() / "next", live);
  }

  Server Start() const {
    Install(first);
    return Server({"--tls-cert", live / "certificate.pem", "--tls-key", live / "key.pem"});
  }

  Outcome Carom(const SelfSigned& trusted, std::vector<std::string> words) const {
    words.insert(words.begin(), ProgramPath("carom"));
    return RunProgram(words, Trusting(trusted));
  }

  [[nodiscard]] Environment Trusting(const SelfSigned& files) const {
    return {{"CAROM_SERVER", server.address()}, {"CAROM_TLS_CA", files.certificate()}};
  }

  [[nodiscard]] std::string Metrics(const SelfSigned& trusted) const {
    return HttpsGet(server.http_address(), trusted.certificate(), "/metrics");
  }

  void ExpectBothPortsToServe(const SelfSigned& files) const {
    EXPECT_EQ(Carom(files, {"list"}).err, "");
    const std::string expiry =
        RunProgram({"sh", "-c", R"sh(date +%s -d "$(openssl x509 -noout -enddate -in "$0" | cut -d= -f2)")sh",
                    files.certificate()})
            .out;
    EXPECT_THAT(Metrics(files), HasSubstr("\ncarom_certificate_expiry_timestamp_seconds " + expiry));
  }

  const SelfSigned first;
  const TempFolder folder;
  const fs::path live = folder.path() / "live";
  Server server = Start();
};

TEST_F(Renewal, BothPortsTakeUpANewCertificateUnaskedAndStreamsGoOn) {
  ExpectBothPortsToServe(first);
  ASSERT_EQ(Carom(first, {"create", "game", folder.Write("scene.yaml", "seed: 1")}).exit_code, 0);
  // It trusts only the first, so it could not come back.
  Process watcher({ProgramPath("carom"), "watch", "game"}, Trusting(first));
  ASSERT_TRUE(WaitUntil([&] { return !watcher.Out().empty(); }));

  const SelfSigned second("IP:127.0.0.1", "rsa:2048");
  Install(second);
  ASSERT_TRUE(server.Logs("certificate reloaded"));
  ExpectBothPortsToServe(second);
  EXPECT_NE(Carom(first, {"list"}).exit_code, 0);
  EXPECT_THAT(Metrics(second), HasSubstr("carom_session_viewers{session=\"game\"} 1\n"));
}

TEST_F(Renewal, BadFilesAreNamedAndTheOldCertificateStays) {
  const SelfSigned mismatched;
  const SelfSigned cut;
  const SelfSigned missing;
  const SelfSigned expired;
  const SelfSigned weak("IP:127.0.0.1", "rsa:512");
  const SelfSigned weak_chain;
  fs::copy_file(cut.key(), mismatched.key(), fs::copy_options::overwrite_existing);
  fs::resize_file(cut.certificate(), 200);
  fs::remove(missing.key());
  expired.Expire();
  fs::copy_file(folder.Write("chain", ReadFile(weak_chain.certificate()) + ReadFile(weak.certificate())),
                weak_chain.certificate(), fs::copy_options::overwrite_existing);
  for (const auto& [files, words] : {std::pair{&mismatched, "is not the key of"},
                                     {&cut, "damaged certificate"},
                                     {&missing, "No such file"},
                                     {&expired, "is valid only from"},
                                     {&weak_chain, "key too small"}}) {
    Install(*files);
    server.process().Signal(SIGHUP);
    ASSERT_TRUE(server.Logs(words));
    ExpectBothPortsToServe(first);
    EXPECT_THAT(Metrics(first), HasSubstr("\ncarom_reload_failing 1\n"));
  }
  Install(first);
  server.process().Signal(SIGHUP);
  ASSERT_TRUE(server.Logs("certificate reloaded"));
  EXPECT_THAT(Metrics(first), HasSubstr("\ncarom_reload_failing 0\n"));
}

TEST(Expiry, IsLoggedAsAnError) {
  const SelfSigned files;
  files.Expire();
  EXPECT_TRUE(Server(files.Flags()).Logs(R"("level":"error","message":"certificate expired")"));
}

}  // namespace
}  // namespace carom::test
