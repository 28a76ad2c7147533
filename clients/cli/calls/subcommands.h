// The subcommands that make a call or two and print the reply.
#pragma once

#include "clients/cli/parser/subcommand.h"

namespace carom::cli {

void AddSessionSubcommands(Subcommands& all);
void AddInfoSubcommand(Subcommands& all);
void AddStateSubcommand(Subcommands& all);
void AddDumpSubcommands(Subcommands& all);
void AddSnapshotSubcommands(Subcommands& all);
void AddVerifySubcommand(Subcommands& all);
void AddStepSubcommand(Subcommands& all);
void AddQuerySubcommands(Subcommands& all);
void AddMeshSubcommands(Subcommands& all);
void AddTokenSubcommand(Subcommands& all);

}  // namespace carom::cli
