#include "clients/cli/calls/new_session.h"

#include <fmt/format.h>

#include "clients/cli/terminal/describe.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"

namespace carom::cli {

void AddNewSessionOptions(Subcommand& subcommand, google::protobuf::Message& request, const std::string& verb,
                          const std::function<v1::SessionInfo(const client::Endpoint& server)>& make) {
  bool& json = subcommand.MakeState<bool>();
  subcommand.Field("--paused", request, "paused", "Wait for step or resume");
  subcommand.Field("--ephemeral", request, "ephemeral",
                   "Keep it out of the store, so that it ends with the server");
  subcommand.Field("--idle-timeout", request, "idle_timeout",
                   "Delete it after this long with no call, stream or member", "SECONDS");
  subcommand.Field("--request-id", request, "request_id",
                   "Make it harmless to repeat this call with the same id", "ID");
  subcommand.Flag("--json", json, "Print the session's figures as JSON");
  subcommand.run = [&json, verb, make](const client::Endpoint& server) {
    const v1::SessionInfo info = make(server);
    if (json) return PrintLine(ToJson(info));
    PrintLine(fmt::format("{} {}{}: {}, {}, {}", verb, Printable(info.name()),
                          info.tick() == 0 ? "" : fmt::format(" at tick {}", info.tick()),
                          Count(info.particle_count(), "particle"), Count(info.collider_count(), "collider"),
                          DescribeClock(info)));
  };
}

}  // namespace carom::cli
