// carom: the command line of a Carom server. See docs/reference/command-line.md.
#include <exception>
#include <string>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/commands/subcommands.h"
#include "clients/cli/load/subcommands.h"
#include "clients/cli/parser/command_line.h"
#include "clients/cli/streams/subcommands.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/error.h"

namespace carom::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

void Run(int argc, const char* const* argv) {
  Subcommands all;
  AddSessionSubcommands(all);
  AddInfoSubcommand(all);
  AddStateSubcommand(all);
  AddDumpSubcommands(all);
  AddWatchSubcommand(all);
  AddSnapshotSubcommands(all);
  AddVerifySubcommand(all);
  AddRecordSubcommand(all);
  AddExportSubcommand(all);
  AddStepSubcommand(all);
  AddClockCommands(all);
  AddParticleCommands(all);
  AddColliderCommands(all);
  AddWorldCommands(all);
  AddQuerySubcommands(all);
  AddMeshSubcommands(all);
  AddGameCommands(all);
  AddBotSubcommand(all);
  AddTokenSubcommand(all);
  AddLoadSubcommand(all);
  const auto [subcommand, server] = ParseCommandLine(all, argc, argv);
  try {
    if (subcommand != nullptr) subcommand->run(server);
  } catch (const client::Error& error) {
    throw client::Error(error.code(), subcommand->NameParameterIn(error.what()));
  }
  Flush();
}

int Fail(const std::exception& error, int status) {
  Note(std::string("carom: ") + error.what());
  return status;
}

}  // namespace
}  // namespace carom::cli

int main(int argc, char** argv) {
  using namespace carom::cli;
  try {
    Run(argc, argv);
    return 0;
  } catch (const UsageError& error) {
    return Fail(error, kExitUsage);
  } catch (const std::exception& error) {
    return Fail(error, kExitFailure);
  }
}
