// A real server and a display, for running carom-viewer against.
#pragma once

#include <gmock/gmock.h>

#include "clients/cpp/connection.h"
#include "tests/support/server.h"
#include "tests/viewer/screen.h"

namespace carom::test {

// From this far, the viewer keeps its usual lens, with a focal length of 750 pixels on the Screen.
inline constexpr const char* kFarCamera = "camera: {position: [0, 0, 300]}\n";
inline constexpr double kFocalLength = 750;
inline constexpr const char* kRoom = "colliders: [{box: {half_extents: [60, 60, 60]}, hollow: true}]\n";

class ViewerFixture : public testing::Test {
 protected:
  // Makes a paused session from a scene file.
  void CreateFromFile(const std::string& session, const std::string& file) const {
    const Outcome outcome = RunProgram({ProgramPath("carom"), "create", session, file, "--paused"},
                                       {{"CAROM_SERVER", server.address()}});
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  }

  void Create(const std::string& session, const std::string& yaml) const {
    CreateFromFile(session, folder.Write("scene.yaml", yaml));
  }

  [[nodiscard]] std::vector<std::string> Command(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(),
                     {ProgramPath("carom-viewer"), "--server", server.address(), "--size", "800x600"});
    return arguments;
  }

  [[nodiscard]] Image Screenshot(const std::string& session) const {
    const std::string file = folder.path() / "shot.png";
    const Outcome outcome = RunProgram(Command({session, "--screenshot", file}), screen.environment());
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.err, "");
    return ReadPng(file);
  }

  TempFolder folder;
  Server server;
  Screen screen;
  client::Connection connection{server.address()};
};

}  // namespace carom::test
