// save, restore and fork. A snapshot is opaque here, and passes through a chunk at a time.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "clients/cli/calls/new_session.h"
#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/replacing_file.h"

namespace carom::cli {
namespace {

constexpr const char* kSnapshotsSection = "Snapshots";

// Returns the size of the file.
std::size_t SaveToFile(const client::Connection& connection, const std::string& session,
                       const std::string& path) {
  // Opening a pipe waits for its reader, and Ctrl-C must still end that wait.
  std::optional<files::ReplacingFile> file(std::in_place, path);
  const Interruption interruption;
  std::size_t size = 0;
  const auto write = [&](std::string_view chunk) {
    file->Write(chunk);
    size += chunk.size();
  };
  try {
    connection.SaveSession(session, write, interruption.token());
  } catch (const client::Error&) {
    if (!interruption.token().stop_requested()) throw;
    file.reset();
    Interruption::EndProgram();
  }
  file->Commit();
  return size;
}

void AddSave(Subcommands& all) {
  Subcommand& save = all.emplace_back(Subcommand{
      "save", kSnapshotsSection, "Write a session's present tick to a file",
      R"(The file holds all that the session needs, meshes included. If the save fails, an older file
of that name stays as it was.

Examples:
  carom save demo demo.carom
  carom save demo - | carom restore demo - --server other:7450)"});
  auto& request = save.MakeState<v1::SaveSessionRequest>();
  auto& path = save.MakeState<std::string>();
  bool& json = save.MakeState<bool>();
  AddSessionName(save, request);
  save.Text("FILE", path, "The snapshot, or - for standard output");
  save.Flag("--json", json, "Print {session, bytes}");
  save.run = [&](const client::Endpoint& server) {
    const client::Connection connection(server);
    if (path == "-") {
      Require(!json, "a file with --json, as standard output would hold the snapshot");
      Require(isatty(STDOUT_FILENO) == 0, "a file or a pipe: a snapshot is not text for a terminal");
      return connection.SaveSession(request.session(), Print);
    }
    const std::size_t size = SaveToFile(connection, request.session(), path);
    PrintLine(
        json ? fmt::format(R"({{"session":{},"bytes":{}}})", ToJson(request.session()), size)
             : Printable(fmt::format("saved {} to {}: {}", request.session(), path, Count(size, "byte"))));
  };
}

// Whether the error is about the snapshot, and not about the server or the rest of the request.
bool BlamesTheFile(const client::Error& error) {
  const std::string_view message = error.what();
  return (error.code() == client::StatusCode::kInvalidArgument ||
          error.code() == client::StatusCode::kDataLoss) &&
         !message.starts_with("session:") && !message.starts_with("request_id:");
}

v1::SessionInfo Restore(const client::Connection& connection, const v1::RestoreSessionRequest& request,
                        const std::string& path) {
  const std::string name = path == "-" ? "(standard input)" : path;
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  // A folder opens, and fails only once it is read.
  if (file) file.peek();
  if (file.fail())
    throw files::FileError(name, 0, "cannot be read: " + std::generic_category().message(errno));
  file.clear();
  try {
    return connection.RestoreSession(request, file);
  } catch (const client::Error& error) {
    if (BlamesTheFile(error)) throw files::FileError(name, 0, error.what());
    throw;
  }
}

void AddRestore(Subcommands& all) {
  Subcommand& restore =
      all.emplace_back(Subcommand{"restore", kSnapshotsSection, "Start a session from a saved file",
                                  R"(It goes on bit for bit as the saved one would have, on any server.

Example:
  carom restore again demo.carom --paused)"});
  auto& request = restore.MakeState<v1::RestoreSessionRequest>();
  auto& path = restore.MakeState<std::string>();
  restore.Field("NAME", request, "session", "The new session");
  restore.Text("FILE", path, "A file from save, or - for standard input");
  AddNewSessionOptions(restore, request, "restored", [&](const client::Endpoint& server) {
    return Restore(client::Connection(server), request, path);
  });
}

void AddFork(Subcommands& all) {
  Subcommand& fork =
      all.emplace_back(Subcommand{"fork", kSnapshotsSection, "Copy a session on the server",
                                  R"(The copy goes on bit for bit as its source does, until either is changed.

Example, which tries a shot without playing it:
  carom fork pool trial --paused
  carom impulse trial 1 0.5,0,0.1
  carom step trial 3600 --until-rest)"});
  auto& request = fork.MakeState<v1::ForkSessionRequest>();
  fork.Field("SOURCE", request, "source", "The session to copy");
  fork.Field("NAME", request, "session", "The new session");
  AddNewSessionOptions(fork, request, "forked", [&](const client::Endpoint& server) {
    return client::Connection(server).ForkSession(request);
  });
}

}  // namespace

void AddSnapshotSubcommands(Subcommands& all) {
  AddSave(all);
  AddRestore(all);
  AddFork(all);
}

}  // namespace carom::cli
