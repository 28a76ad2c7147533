#include "clients/cli/subcommands.h"

namespace carom::cli {

void AddGameCommands(Subcommands& /*all*/) {}

}  // namespace carom::cli
