// carom-viewer: shows a session of a Carom server in a window, or saves a picture of it.
#include <CLI/CLI.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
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
  client::Endpoint server = client::EndpointFromEnvironment();
  std::string session;
  std::optional<std::string> name;
  std::string seat;
  bool play = false;
  bool match = false;
  std::vector<std::string> labels;
  std::pair<int, int> size{1280, 800};
  std::optional<std::string> screenshot;
  double delay = 0;
  bool panel = false;
};

// Protobuf carries no other kind of string.
bool IsUtf8(const std::string& text) { return boost::locale::conv::utf_to_utf<char>(text) == text; }

void DeclareServer(CLI::App& app, client::Endpoint& server) {
  app.option_defaults()->group("Connection");
  app.add_option("--server", server.address,
                 std::string("Default: $CAROM_SERVER, or else ") + client::kDefaultAddress)
      ->type_name("HOST:PORT");
  app.add_option("--token", server.token, "From \"carom token\". Default: $CAROM_TOKEN")->type_name("TOKEN");
  app.add_flag("--tls", server.tls, "Connect with TLS. Also $CAROM_TLS");
  app.add_option("--tls-ca", server.ca_file, "The same, trusting only this PEM file. Also $CAROM_TLS_CA")
      ->type_name("FILE");
  app.add_flag("--insecure", server.insecure,
               "Send the token to another machine without TLS. Also $CAROM_INSECURE");
}

void DeclareJoining(CLI::App& app, Arguments& arguments, CLI::Option* session) {
  app.option_defaults()->group("Joining");
  app.add_flag("--play", arguments.play, "Take the first free seat")->needs(session);
  CLI::Option* seat =
      app.add_option("--seat", arguments.seat, "Take this seat")->type_name("SEAT")->needs(session);
  CLI::Option* match =
      app.add_flag("--match", arguments.match, "Take a seat in any match of the game NAME, or start one")
          ->needs(session)
          ->excludes(seat);
  app.add_option("--label", arguments.labels, "Meet only those who give the same labels")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->check([](const std::string& label) {
        return IsUtf8(label) && label.find('=') != std::string::npos ? "" : "it is not KEY=VALUE in UTF-8";
      })
      ->needs(match);
  app.add_option("--name", arguments.name, "What the others see. Without a seat, join as a spectator")
      ->type_name("TEXT")
      ->check([](const std::string& name) { return IsUtf8(name) ? "" : "it is not UTF-8 text"; })
      ->needs(session);
}

void Declare(CLI::App& app, Arguments& arguments) {
  CLI::Option* name =
      app.add_option("NAME", arguments.session, "The session to show; by default, the server's first");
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
  DeclareJoining(app, arguments, name);
  DeclareServer(app, arguments.server);
  app.callback([&] {
    if (std::isnan(arguments.delay))
      throw CLI::ValidationError("--delay", "not a number");  // Range lets it by.
  });
  app.footer(
      "Drag to orbit, right-drag to pan, scroll to zoom, and click to spawn.\n"
      "Keys: Space pauses, S steps, R resets, F frames the scene, H hides the panel, Esc quits.\n"
      "With a seat, the mouse moves your collider, and a pull with the left button strikes or spawns.");
}

ViewerOptions OptionsOf(const Arguments& arguments) {
  const bool plays = arguments.play || arguments.match || !arguments.seat.empty();
  ViewerOptions options{.session = arguments.session,
                        .size = {arguments.size.first, arguments.size.second},
                        .visible = !arguments.screenshot,
                        .panel = arguments.screenshot ? arguments.panel : !plays};
  if (arguments.match) options.match.emplace();
  for (const std::string& label : arguments.labels) {
    const std::size_t equals = label.find('=');
    options.match->insert_or_assign(label.substr(0, equals), label.substr(equals + 1));
  }
  if (!plays && !arguments.name) return options;
  v1::JoinRequest& join = options.join.emplace();
  join.set_session(arguments.session);
  join.set_name(arguments.name.value_or(""));
  join.set_seat(arguments.seat);
  join.set_spectator(!plays);
  return options;
}

void Show(const Arguments& arguments) {
  // A wrong address, token or name is reported here. Once the window is open, it waits out any trouble.
  const client::Connection connection(arguments.server);
  if (arguments.session.empty() && !arguments.screenshot) {
    std::ignore = connection.ListSessions();
  } else if (!arguments.match) {
    std::ignore = connection.GetSession(arguments.session);
  }

  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  Viewer viewer(arguments.server, OptionsOf(arguments), interrupted);
  if (arguments.screenshot) {
    viewer.SaveScreenshot(*arguments.screenshot, std::chrono::duration<double>(arguments.delay));
  } else {
    viewer.Run();
  }
}

int Main(int argc, char** argv) {
  // gRPC would print its own line about a failed handshake, ahead of the error that explains it.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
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
