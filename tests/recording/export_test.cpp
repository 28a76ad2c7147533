// The tables, from a recording whose every number is known.
#include "clients/cpp/recording/export/export.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "proto/codec/encoder.h"
#include "tests/recording/random_stream.h"
#include "tests/support/process.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

constexpr const char* kParticleHeading = "time,part,tick,id,group,x,y,z,vx,vy,vz,spin_x,spin_y,spin_z,radius";

v1::Frame FrameFrom(const std::string& text) {
  v1::Frame frame;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &frame));
  return frame;
}

// Ball 2 falls from y = 10 at 1 m/s sideways, and ball 1 lies still.
v1::Frame Keyframe(const std::string& clock) {
  v1::Frame frame =
      FrameFrom(clock + R"( keyframe: true info {name: "s" tick_rate: 10} groups: ["=1+1", "a \"b\", c"]
      setting {precision: 0.01 colliders {id: 3 collider {name: "007"}}})");
  codec::Encoder encoder(codec::Rules{
      .tick_rate = 10, .position_step = 0.005, .velocity_step = 0.001, .gravity = {0, -9.81, 0}});
  encoder.Add(
      {.slot = 0, .position = {0, 2000, 0}, .velocity = {1000, 0, -1}, .identity = {{2, 0.5, {}, 1}}});
  encoder.Add(
      {.slot = 1, .motion = codec::Motion::kStill, .spin = {0, 10, 0}, .identity = {{1, 0.1, {}, 0}}});
  frame.set_particles(std::move(encoder).Finish().front());
  return frame;
}

class ExportTest : public testing::Test {
 protected:
  ExportTest() {
    tape.Add({Keyframe("epoch: 1 tick: 100")});
    tape.Add(
        {FrameFrom(R"(epoch: 1 tick: 105 events {type: IMPACT time: 10.25 tick: 103 particle: 2 collider: 3
        triangle: 0 position: [1.23456, 0, 0] normal: [0, 1, 0] impulse: 0.123456789})")});
    tape.Add({FrameFrom(R"(epoch: 1 tick: 110
        events {type: JOINED time: 11 tick: 110 member {id: 4 name: "Zoë" seat: "1-2"}})")});
    tape.Add({Keyframe(
        R"(epoch: 9 tick: 0 events {type: ROUND_ENDED time: 11 tick: 110 standing {winner: "1-2"}})")});
    tape.writer.Finish();
    file = folder.Write("a.carec", tape.bytes);
  }

  Outcome Export(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {ProgramPath("carom"), "export", file});
    return RunProgram(arguments, {{"CAROM_SERVER", "not an address"}, {"LC_ALL", "de_DE.UTF-8"}});
  }

  // Without the heading.
  std::string Rows(std::vector<std::string> arguments) const {
    arguments.emplace_back("--plain");
    const Outcome outcome = Export(arguments);
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.err, "");
    return outcome.out.substr(outcome.out.find('\n') + 1);
  }

  TempFolder folder;
  Tape tape;
  std::string file;
};

TEST_F(ExportTest, WritesAnInstantForASpreadsheet) {
  EXPECT_EQ(Export({"--from", "0.3", "--to", "0.9"}).out,
            std::string("\xEF\xBB\xBF") + kParticleHeading +
                "\r\n0.5,1,105,1,\"'=1+1\",0,0,0,0,0,0,0,3,0,0.1\r\n"
                "0.5,1,105,2,\"a \"\"b\"\", c\",0.5,8.77,0,1,-4.91,0,0,0,0,0.5\r\n");
}

TEST_F(ExportTest, HasEachFrameOnOneTimelineAcrossAReset) {
  EXPECT_EQ(Rows({"--group", "=1+1"}),
            "0,1,100,1,\"=1+1\",0,0,0,0,0,0,0,3,0,0.1\n0.5,1,105,1,\"=1+1\",0,0,0,0,0,0,0,3,0,0.1\n"
            "1,1,110,1,\"=1+1\",0,0,0,0,0,0,0,3,0,0.1\n1.1,2,0,1,\"=1+1\",0,0,0,0,0,0,0,3,0,0.1\n");
}

TEST_F(ExportTest, ARateGivesInstantsBetweenFramesAndTicks) {
  const std::string rows = Rows({"--rate", "4", "--from", "0.2", "--to", "0.7"});
  EXPECT_EQ(std::ranges::count(rows, '\n'), 6);
  EXPECT_THAT(rows, HasSubstr("\n0.45,1,104.5,2,\"a \"\"b\"\", c\",0.45,9.01,0,1,-4.41,"));
  EXPECT_THAT(rows, HasSubstr("\n0.7,1,107,2,"));
}

TEST_F(ExportTest, WritesStrikesAndTexts) {
  Tape game;
  game.Add({Keyframe("epoch: 1 tick: 0")});
  game.Add({FrameFrom(R"(epoch: 1 tick: 1
      events {type: STRIKE time: 0.1 tick: 1 particle: 2 position: [1, 0, 0] normal: [0, 0, 1] impulse: 3 seat: "red"}
      events {type: MESSAGE time: 0.1 tick: 1 seat: "red" text: "a, b"}
      events {type: REST time: 0.1 tick: 1})")});
  game.writer.Finish();
  file = folder.Write("game.carec", game.bytes);
  EXPECT_EQ(Rows({"--events"}),
            "0.1,1,1,strike,2,,,,,1,0,0,0,0,1,3,,,\"red\",,\n"
            "0.1,1,1,message,,,,,,,,,,,,,,,\"red\",,\"a, b\"\n"
            "0.1,1,1,rest,,,,,,,,,,,,,,,,,\n");
}

TEST_F(ExportTest, WritesEventsWithTheirNames) {
  const std::string rows = Export({"--events"}).out;
  EXPECT_EQ(rows.substr(rows.find('\n') + 1),
            "0.25,1,103,impact,2,,3,\"'007\",0,1.23,0,0,0,1,0,0.123457,,,,,\r\n"
            "1,1,110,joined,,,,,,,,,,,,,4,\"Zoë\",\"'1-2\",,\r\n"
            "1.1,2,110,round_ended,,,,,,,,,,,,,,,,\"'1-2\",\r\n");
  EXPECT_EQ(std::ranges::count(rows, ','), 4 * 20);
  EXPECT_EQ(Rows({"--events", "--from", "0.26", "--to", "1"}),
            "1,1,110,joined,,,,,,,,,,,,,4,\"Zoë\",\"1-2\",,\n");
  EXPECT_THAT(Rows({"--events", "--to", "0.25"}), testing::StartsWith("0.25,"));
}

TEST_F(ExportTest, WritesAFileWholeOrNotAtAll) {
  const std::string table = folder.Write("a.csv", "old");
  tape.bytes[tape.bytes.size() - 50] ^= 1;
  const std::string whole = std::exchange(file, folder.Write("bad.carec", tape.bytes));
  EXPECT_THAT(Export({"-o", table}).err, HasSubstr("bad.carec: is damaged"));
  EXPECT_EQ(ReadFile(table), "old");
  file = whole;
  EXPECT_EQ(Export({"--output", table}).out, "exported 8 rows to " + table + "\n");
  EXPECT_EQ(ReadFile(table), Export({}).out);
}

TEST_F(ExportTest, SaysWhatIsAmiss) {
  const std::vector<std::tuple<std::vector<std::string>, int, std::string>> cases = {
      {{"--from", "1.2"}, 1, "the recording ends at 1.1 s"},
      {{"--from", "1", "--to", "0.5"}, 2, "not after --to"},
      {{"--rate", "0"}, 2, "--rate: must be above 0"},
      {{"--events", "--group", "a"}, 2, "not with --events"},
      {{"--output", file}, 2, "not the recording itself"},
      {{"--output", "/dev/full"}, 1, "No space left"},
      {{"--group", "pcuk"}, 0, "there is no group \"pcuk\""}};
  for (const auto& [arguments, exit_code, message] : cases) {
    const Outcome outcome = Export(arguments);
    EXPECT_EQ(outcome.exit_code, exit_code) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  folder.Write("a.carec", tape.bytes.substr(0, tape.bytes.size() - 50));
  EXPECT_THAT(Export({}).err, HasSubstr("is cut off, or still being written; it has 1.00 s"));
}

TEST(Csv, MarksEveryNameThatASpreadsheetMightNotTakeForText) {
  for (const char* name : {"=A1", "+a",   "-a",     "@a",  "\ta",  "\ra", " =a", "007", "1e5", "1-2", "Mar 5",
                           "R$5", "TRUE", "false ", "(a)", "#N/A", "'a",  "$",   "＝a", "٧",   "a７"}) {
    EXPECT_TRUE(recording::MayNotStayText(name)) << name;
  }
  for (const char* name : {"default", "red paddle", "O'Neil, Jr.", "Zoë", "Åsa", "Юля", "名前", "truest"})
    EXPECT_FALSE(recording::MayNotStayText(name)) << name;
}

TEST(Csv, WritesNumbersShortAndWhole) {
  std::string text;
  recording::CsvWriter table(recording::CsvStyle::kPlain, "h", [&](std::string_view rows) { text += rows; });
  table.Fixed(-0.0004, 3);
  table.Fixed(100, 0);
  table.Fixed(100.0004, 3);
  table.Fixed(-1e22, 12);
  table.Name("a\nb");
  table.EndRow();
  table.Flush();
  EXPECT_EQ(text, "h\n0,100,100,-10000000000000000000000,\"a\nb\"\n");
}

}  // namespace
}  // namespace carom::test
