// Subcommands as plain data, so that only command_line.cpp sees CLI11, which is slow to compile.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cpp/endpoint.h"

namespace google::protobuf {
class Message;
}

namespace carom::cli {

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Refuses a subcommand that was not given what it needs, with "give " and `what`.
void Require(bool given, const std::string& what);

// Strips the "commands[0].spawn." from the server's error about a batch of one, since the user never wrote
// it. `list` is the batch's field, here "commands".
[[nodiscard]] std::string_view WithinOnlyEntry(std::string_view list, std::string_view error);

struct Parameter {
  static constexpr int kAnyNumber = -1;

  // "--flag", or "NAME" for one given by position. Those are required, unless they take any number of values.
  std::string name;
  std::string value_name;
  std::string help;
  // Several values may be joined with commas.
  int value_count = 1;
  // Takes all the values at once, and throws files::BadValue to refuse them.
  std::function<void(const std::vector<std::string>&)> store;
  // The path by which the server's errors know this parameter, if any.
  std::string field_path;
  // The heading that it stands under in the help.
  std::string section = "Options";
  // It may be given several times, and each time is stored by itself.
  bool repeatable = false;
  // Its values are names of files, in which a comma joins nothing.
  bool keeps_commas = false;
};

struct Subcommand {
  std::string name;
  std::string section;
  std::string summary;
  std::string notes;  // Examples, at the end of its help.
  std::vector<Parameter> parameters;
  // Throws on failure.
  std::function<void(const client::Endpoint&)> run;

  // Makes an object that lasts as long as the subcommand, for its parameters to fill in.
  template <typename State>
  State& MakeState() {
    const auto state = std::make_shared<State>();
    states.push_back(state);
    return *state;
  }

  void Flag(std::string flag, bool& value, std::string help);
  void Text(std::string parameter, std::string& value, std::string help, std::string value_name = "");
  void Files(std::string parameter, std::vector<std::string>& files, std::string help);
  // Fills the field at `path`, such as "material.restitution", and takes its values as a scene file does.
  // A map takes KEY=VALUE, any number of times.
  void Field(std::string parameter, google::protobuf::Message& root, const std::string& path,
             std::string help, std::string value_name = "");

  // Rewrites the server's "radius: ..." as "--radius: ...".
  [[nodiscard]] std::string NameParameterIn(std::string_view error) const;

  std::vector<std::shared_ptr<void>> states;
};

using Subcommands = std::deque<Subcommand>;

// Adds the NAME that most subcommands start with, to a request that has a `session` field.
void AddSessionName(Subcommand& subcommand, google::protobuf::Message& request);

// Adds --events and its filters, to a request that has an `events` field.
template <typename Request>
void AddEventOptions(Subcommand& subcommand, Request& request) {
  subcommand.parameters.push_back({"--events", "", "Print every event as a line of JSON, in time order", 0,
                                   [&request](const auto&) { request.mutable_events(); }});
  subcommand.Field("--type", request, "events.types",
                   "Print only these of: impact, enter, exit, pinch, strike, rest, message, print",
                   "TYPE,...");
  subcommand.Field("--group", request, "events.groups",
                   "Print only the events of particles or colliders in these groups", "GROUP,...");
  subcommand.Field("--min-impulse", request, "events.min_impulse",
                   "Leave out the impacts of less than this impulse, in N s", "IMPULSE");
}

}  // namespace carom::cli
