// verify: has the server run a session again from its checkpoint and journal.
#include <fmt/format.h>

#include <stdexcept>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"

namespace carom::cli {
namespace {

std::string DescribeRun(const v1::VerifySessionResponse& run) {
  return fmt::format("ran {} and {} {}, from the checkpoint at tick {} to tick {}",
                     Count(run.ticks(), "tick"), run.batches(), run.batches() == 1 ? "batch" : "batches",
                     run.first_tick(), run.last_tick());
}

void Verify(const client::Connection& connection, const std::string& session, bool json) {
  const v1::VerifySessionResponse run = connection.VerifySession(session);
  PrintLine(json ? ToJson(run) : DescribeRun(run));
  if (!run.has_differs_at()) {
    if (!json) PrintLine("every tick agrees with the journal, and the hash is " + Printable(run.hash()));
    return;
  }
  Flush();
  throw std::runtime_error(
      fmt::format("tick {} is the first whose hash differs from the journal's", run.differs_at()));
}

}  // namespace

void AddVerifySubcommand(Subcommands& all) {
  Subcommand& verify = all.emplace_back(Subcommand{
      "verify", "Snapshots", "Run a stored session again, and compare every tick",
      R"(The server runs a copy from the session's checkpoint through its journal; the session goes on
meanwhile. If a tick's hash differs, it names the first such tick and exits with 1.

Example:
  carom verify demo)"});
  auto& request = verify.MakeState<v1::VerifySessionRequest>();
  bool& json = verify.MakeState<bool>();
  AddSessionName(verify, request);
  verify.Flag("--json", json, "Print {first_tick, last_tick, ticks, batches, differs_at, hash}");
  verify.run = [&](const client::Endpoint& server) {
    Verify(client::Connection(server), request.session(), json);
  };
}

}  // namespace carom::cli
