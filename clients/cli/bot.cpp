#include "clients/cli/subcommands.h"

namespace carom::cli {

void AddBotSubcommand(Subcommands& /*all*/) {}

}  // namespace carom::cli
