#include "clients/cli/subcommands.h"

namespace carom::cli {

void AddTokenSubcommand(Subcommands& /*all*/) {}

}  // namespace carom::cli
