// What needs no server, or finds none.
#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

TEST(CliUsage, EverySubcommandHasHelpWithAnExample) {
  const Outcome help = RunProgram(Carom({"--help"}));
  EXPECT_EQ(help.exit_code, 0);
  int subcommands = 0;
  std::istringstream lines(help.out.substr(0, help.out.find("Examples:")));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  ") || line[line.find_first_not_of(' ')] == '-') continue;
    const std::string name = line.substr(2, line.find(' ', 2) - 2);
    const Outcome own = RunProgram(Carom({name, "--help"}));
    EXPECT_EQ(own.exit_code, 0) << name;
    EXPECT_THAT(own.out.substr(own.out.find("Example")), HasSubstr("carom " + name));
    ++subcommands;
  }
  EXPECT_EQ(subcommands, 52);
}

TEST(CliUsage, BadUsageExitsWithTwoBeforeAnyCall) {
  const DeadAddress dead;
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{}, "give a subcommand"},
      {{"lsit"}, "unknown subcommand \"lsit\""},
      {{"list", "--colour"}, "--colour"},
      {{"step", "s"}, "TICKS is required (see \"carom step --help\")"},
      {{"step", "s", "-5"}, "TICKS: expected a whole number"},
      {{"step", "s", "1.5"}, "TICKS: expected a whole number"},
      {{"spawn", "s", "--radius", "nan"}, "--radius: expected a finite number"},
      {{"spawn", "s", "--position", "1,2"}, "--position"},
      {{"spawn", "s", "--position", "1,2", "--json"}, "--position: At least 3 required but received 2"},
      {{"spawn", "s", "--position", "1,2,z"}, "--position X,Y,Z: expected a finite number"},
      {{"spawn", "s", "--position", "1,2,3,4"}, "--position"},
      {{"spawn", "s", "--position", "1,2,3", "--position", "1,2,3"}, "--position"},
      {{"spawn", "s", "--group", "\xFF"}, "is not UTF-8"},
      {{"remove", "s"}, "give one of: ids, --group or --all"},
      {{"remove", "s", "1", "--all"}, "give one of: ids, --group or --all"},
      {{"set", "s"}, "give --gravity"},
      {{"set-state", "s", "1"}, "give --position"},
      {{"set-pair", "s", "a", "b", "glue"}, "expected one of bounce, pass, stick, absorb"},
      {{"add-collider", "s"}, "give a shape"},
      {{"add-collider", "s", "--sphere", "1", "--capsule", "1,1"}, "not both"},
      {{"add-collider", "s", "--sphere", "1", "--mesh", "a.obj"}, "one shape only"},
      {{"change-collider", "s", "1"}, "give something to change"},
      {{"change-collider", "s", "1", "--sensor"}, "give a shape"},
      {{"drive-collider", "s", "1"}, "give one of: --velocity"},
      {{"drive-collider", "s", "1", "--velocity", "1,0,0", "--to-position", "1,0,0"},
       "give one of: --velocity"},
      {{"drive-collider", "s", "1", "--seconds", "1"}, "give --to-position or --to-rotation"},
      {{"set", "s", "--lift-coefficient", "1"}, "give an --air-density"},
      {{"set-fields", "s"}, "or else --none"},
      {{"set-fields", "s", "--attractor", "1,2,3"}, "--attractor"},
      {{"set-fields", "s", "--attractor", "1,2,3,4,5,6"}, "--attractor"},
      {{"cast", "s"}, "give --direction"},
      {{"step", "s", "1", "--until-type", "goal"}, "expected one of impact, enter, exit, pinch"},
      {{"save", "s"}, "FILE is required"},
      {{"save", "s", "-", "--json"}, "give a file with --json"},
      {{"list", "--label", "=x"}, "--label: expected KEY=VALUE"},
      {{"list", "--label", "a=1", "--label", "a"}, "\"a\" is given twice"},
      {{"change-counter", "s", "red"}, "give --add or --set"},
      {{"change-counter", "s", "red", "--add", "1", "--set", "2"}, "not both"},
      {{"set-metadata", "s", "title"}, "VALUE is required"},
      {{"act", "s", "red"}, "give one of: --to-position"},
      {{"act", "s", "red", "--strike", "1"}, "give one of: --to-position"},
      {{"act", "s", "red", "--spawn", "--to-position", "0,0,0"}, "give one of: --to-position"},
      {{"act", "s", "red", "--place", "1"}, "--place with --at"},
      {{"act", "s", "red", "--force", "1,0,0", "--message", "go"}, "not both"},
      {{"list", "--watch", "--free-seat"}, "give --watch or --free-seat"},
      {{"set-script", "s"}, "FILE is required"},
      {{"watch", "s", "--score", "--events"}, "give --score or --events"},
      {{"watch", "s", "--seconds", "0"}, "--seconds: must be above 0"}};
  for (const auto& [arguments, message] : cases) {
    SCOPED_TRACE(testing::PrintToString(arguments));
    ExpectFailure(RunProgram(Carom(arguments), {{"CAROM_SERVER", dead.address()}}), 2, message);
  }
}

TEST(CliUsage, SaysWhereItFoundNoServer) {
  const DeadAddress dead;
  for (const Arguments& arguments :
       {Arguments{"list"}, {"step", "s", "1"}, {"watch", "s"}, {"state", "s", "--json"}}) {
    ExpectFailure(RunProgram(Carom(arguments), {{"CAROM_SERVER", dead.address()}}), 1,
                  "no server at " + dead.address());
  }
}

TEST(CliMesh, ReportsOnAFile) {
  const TempFolder folder;
  const std::string open = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 -1\nf 1 2 3\nf 1 2 4\nf 1 3 4\n";
  const std::string path = folder.Write("open.OBJ", open);
  EXPECT_EQ(RunProgram(Carom({"mesh", path, "--json"})).out,
            R"({"triangles":3,"area":4,"min":[0,0,-1],"max":[2,2,0],"watertight":false})"
            "\n");
  EXPECT_THAT(RunProgram(Carom({"mesh", folder.Write("closed.obj", open + "f 2 3 4\n")})).out,
              HasSubstr("watertight  yes"));
  ExpectFailure(RunProgram(Carom({"mesh", folder.Write("cut.obj", open + "f 2 3")})), 1,
                "cut.obj:8: a face needs");
}

TEST(CliOutput, KeepsControlCharactersFromTheTerminal) {
  ExpectFailure(RunProgram(Carom({"mesh", "a\x1b[2J\xC2\x9B.obj"})), 1, R"(a\x1b[2J\x9b.obj)");
}

TEST(CliOutput, FailsIfItCannotBeWritten) {
  ExpectFailure(RunProgram({"sh", "-c", "\"$0\" --help > /dev/full", ProgramPath("carom")}), 1,
                "cannot write the output");
}

}  // namespace
}  // namespace carom::test
