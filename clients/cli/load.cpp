#include "clients/cli/subcommands.h"

namespace carom::cli {

void AddLoadSubcommand(Subcommands& /*all*/) {}

}  // namespace carom::cli
