// dump and picture: a session as it is now, for other programs.
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/frames/picture.h"
#include "clients/cli/frames/trajectory.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

constexpr int kMaxPictureSide = 4096;

struct FrameSource {
  // Calls `take` with a session's name, once or for each line.
  void ForEach(const client::Connection& connection,
               const std::function<void(const std::string&)>& take) const {
    if (!each_line) return take(request.session());
    for (std::string line; std::getline(std::cin, line);) {
      if (line.ends_with('\r')) line.pop_back();
      const std::size_t tab = line.find('\t');
      if (tab != std::string::npos) connection.SetToken(line.substr(tab + 1));
      try {
        take(line.empty() || tab == 0 ? request.session() : line.substr(0, tab));
      } catch (const client::Error& error) {
        PrintLine(fmt::format("error {}", client::NameOf(error.code())));
        Flush();
        throw;
      }
      Flush();
    }
  }

  v1::GetStateRequest request;
  bool each_line = false;
};

FrameSource& AddFrameSource(Subcommand& command) {
  auto& source = command.MakeState<FrameSource>();
  AddSessionName(command, source.request);
  command.Flag(
      "--each-line", source.each_line,
      "A frame for each line of input. A line may name another session, and after a tab a fresh token");
  return source;
}

void AddDump(Subcommands& all) {
  Subcommand& dump = all.emplace_back(
      Subcommand{"dump", "Sessions", "Write the present tick as extended XYZ or VTK",
                 R"(It prints the tick of each frame once that is written. For a whole run, see step --output.

Example:
  carom dump demo now.xyz now.pvd)"});
  const FrameSource& source = AddFrameSource(dump);
  auto& files = dump.MakeState<std::vector<std::string>>();
  dump.Files("FILE", files, "One or more, each ending in .xyz, .extxyz or .pvd");
  dump.run = [&](const client::Endpoint& server) {
    Require(!files.empty(), "a FILE");
    const client::Connection connection(server);
    Trajectory trajectory(connection, files);
    source.ForEach(connection, [&](const std::string& session) {
      const Frame& frame = trajectory.Read(session);
      // A signal must not leave half a frame.
      const Interruption interruption;
      trajectory.Write(frame);
      if (interruption.token().stop_requested()) Interruption::EndProgram();
      PrintLine(fmt::format("tick {}", frame.tick));
    });
  };
}

void AddPicture(Subcommands& all) {
  Subcommand& picture =
      all.emplace_back(Subcommand{"picture", "Sessions", "Draw the present tick, without a display",
                                  R"(It prints a PPM file, in plain colours and without the scene's art.

Example:
  carom picture demo --size 320,240 > demo.ppm)"});
  const FrameSource& source = AddFrameSource(picture);
  auto& size = picture.MakeState<glm::ivec2>() = {640, 480};
  auto& seat = picture.MakeState<std::string>();
  picture.parameters.push_back(
      {"--size", "WIDTH,HEIGHT", "In pixels. Default: 640,480", 2, [&size](const auto& texts) {
         for (int axis = 0; axis < 2; ++axis)
           size[axis] = static_cast<int>(files::ParseCount(texts.at(axis), kMaxPictureSide));
         if (size.x == 0 || size.y == 0) throw files::BadValue("must not be zero");
       }});
  picture.Text("--seat", seat, "Look through this seat's camera", "SEAT");
  picture.run = [&](const client::Endpoint& server) {
    Require(isatty(STDOUT_FILENO) == 0, "a file or a pipe as standard output");
    const client::Connection connection(server);
    FrameReader reader(connection, true);
    Painter painter(size.x, size.y, seat);
    source.ForEach(connection,
                   [&](const std::string& session) { Print(painter.Draw(reader.Read(session))); });
  };
}

}  // namespace

void AddDumpSubcommands(Subcommands& all) {
  AddDump(all);
  AddPicture(all);
}

}  // namespace carom::cli
