// carom-viewer: shows a session of a Carom server in a window, or saves a picture of it.
#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <iostream>

#include "clients/viewer/viewer.h"

namespace carom::viewer {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kMinSide = 64;  // Pixels.
constexpr int kMaxSide = 8192;
constexpr double kMaxDelay = 3600;  // Seconds.

std::atomic<bool> interrupted = false;

struct Arguments {
  std::string server = client::kDefaultAddress;
  std::string session;
  std::pair<int, int> size{1280, 800};
  std::optional<std::string> screenshot;
  double delay = 0;
  bool panel = false;
};

void Declare(CLI::App& app, Arguments& arguments) {
  CLI::Option* name =
      app.add_option("NAME", arguments.session, "The session to show; by default, the server's first");
  app.add_option("--server", arguments.server, "The server's address")
      ->type_name("HOST:PORT")
      ->envname("CAROM_SERVER")
      ->capture_default_str();
  app.add_option("--size", arguments.size, "Of the window or the screenshot, in pixels; by default, 1280x800")
      ->type_name("WIDTHxHEIGHT")
      ->delimiter('x')
      ->check(CLI::Range(kMinSide, kMaxSide));
  CLI::Option* screenshot =
      app.add_option("--screenshot", arguments.screenshot, "Write a PNG of the scene, and exit")
          ->type_name("FILE")
          ->check([](const std::string& file) { return file.empty() ? "the file's name is empty" : ""; })
          ->needs(name);
  app.add_option("--delay", arguments.delay, "Follow the session this long first, so that trails form")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMaxDelay))
      ->needs(screenshot);
  app.add_flag("--panel", arguments.panel, "Include the controls in the screenshot")->needs(screenshot);
  app.callback([&] {
    if (std::isnan(arguments.delay))
      throw CLI::ValidationError("--delay", "not a number");  // Range lets it by.
  });
  app.footer(
      "Drag to orbit, right-drag to pan, scroll to zoom, and click to spawn.\n"
      "Keys: Space pauses, S steps, R resets, F frames the scene, H hides the panel, Esc quits.");
}

void Show(const Arguments& arguments) {
  // A wrong address or name is reported here. Once the window is open, it waits out any trouble.
  const client::Connection connection(arguments.server);
  if (arguments.session.empty() && !arguments.screenshot) {
    std::ignore = connection.ListSessions();
  } else {
    std::ignore = connection.GetSession(arguments.session);
  }

  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  Viewer viewer(connection,
                {.session = arguments.session,
                 .size = {arguments.size.first, arguments.size.second},
                 .visible = !arguments.screenshot,
                 .panel = !arguments.screenshot || arguments.panel},
                interrupted);
  if (arguments.screenshot) {
    viewer.SaveScreenshot(*arguments.screenshot, std::chrono::duration<double>(arguments.delay));
  } else {
    viewer.Run();
  }
}

int Main(int argc, char** argv) {
  CLI::App app("Shows a session of a Carom server.", "carom-viewer");
  Arguments arguments;
  Declare(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  Show(arguments);
  return 0;
}

}  // namespace
}  // namespace carom::viewer

int main(int argc, char** argv) {
  try {
    return carom::viewer::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "carom-viewer: " << error.what() << '\n';
    return carom::viewer::kFailure;
  }
}
