// carom-viewer: shows a session of a Carom server, or a recording, in a window, or saves a picture of it.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "clients/viewer/replay_viewer.h"
#include "clients/viewer/viewer.h"

namespace carom::viewer {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kMinSide = 64;  // Pixels.
constexpr int kMaxSide = 8192;
constexpr double kMaxDelay = 3600;         // Seconds.
constexpr std::size_t kMaxNameBytes = 64;  // As on the server.

std::atomic<bool> signal_caught = false;

struct Arguments {
  client::Endpoint server = client::EndpointFromEnvironment();
  std::string session;
  std::string token_file;
  std::optional<std::string> name;
  std::string seat;
  bool play = false;
  bool match = false;
  bool is_private = false;
  bool start = false;
  std::vector<std::string> labels;
  std::pair<int, int> size{1280, 800};
  std::optional<std::string> screenshot;
  double delay = 0;
  bool panel = false;
  bool is_recording = false;
  ReplayOptions replay;
};

// Protobuf carries no other kind of string.
bool IsUtf8(const std::string& text) { return boost::locale::conv::utf_to_utf<char>(text) == text; }

void DeclareServer(CLI::App& app, client::Endpoint& server, std::string& token_file) {
  app.option_defaults()->group("Connection");
  app.add_option("--server", server.address,
                 std::string("Default: $CAROM_SERVER, or else ") + client::kDefaultAddress)
      ->type_name("HOST:PORT");
  app.add_option("--token", server.token, "From \"carom token\". Default: $CAROM_TOKEN")->type_name("TOKEN");
  app.add_option("--token-file", token_file, "Take the token from this file, and again whenever it changes")
      ->type_name("FILE")
      ->excludes("--token");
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
  app.add_flag("--private", arguments.is_private,
               "Start a match of the game NAME that friends join by its name")
      ->needs(session)
      ->excludes(seat);
  app.add_flag("--start", arguments.start, "Agree to start without more players, as soon as the game allows")
      ->needs(session);
  app.add_option("--label", arguments.labels, "Meet only those who give the same labels")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->check([](const std::string& label) {
        return IsUtf8(label) && label.find('=') != std::string::npos ? "" : "it is not KEY=VALUE in UTF-8";
      })
      ->needs(match);
  app.add_option("--name", arguments.name, "What the others see. Without a seat, join as a spectator")
      ->type_name("TEXT")
      ->check([](const std::string& name) {
        if (name.size() > kMaxNameBytes) return "it is too long: choose a shorter one";
        return IsUtf8(name) ? "" : "it is not UTF-8 text";
      })
      ->needs(session);
}

// A session's name may be a file's too, but never has a slash.
bool NamesRecording(const std::string& name, bool has_server) {
  if (name.find('/') != std::string::npos) return true;
  return !has_server && (name.ends_with(".carec") || recording::IsCaromFile(name));
}

void DeclareReplay(CLI::App& app, ReplayOptions& replay, CLI::Option* name) {
  app.option_defaults()->group("Recordings");
  app.add_option("--at", replay.seconds, "Start this far in, or take the screenshot there")
      ->type_name("SECONDS")
      ->needs(name);
  app.add_option("--speed", replay.speed, "Play this many times as fast as simulated time")
      ->type_name("FACTOR")
      ->needs(name);
  app.add_flag("--paused", replay.paused, "Start paused")->needs(name);
}

// The comparisons are written so that what is not a number fails them.
void Check(const CLI::App& app, Arguments& arguments) {
  if (std::isnan(arguments.delay))
    throw CLI::ValidationError("--delay", "not a number");  // Range lets it by.
  if (!(arguments.replay.seconds >= 0)) throw CLI::ValidationError("--at", "must be a number, from 0 up");
  if (!(arguments.replay.speed >= Playhead::kMinSpeed && arguments.replay.speed <= Playhead::kMaxSpeed))
    throw CLI::ValidationError(
        "--speed", fmt::format("must be from {} to {}", Playhead::kMinSpeed, Playhead::kMaxSpeed));
  arguments.is_recording = NamesRecording(arguments.session, app.count("--server") > 0);
  const auto refuse = [&](std::initializer_list<const char*> options, const char* problem) {
    for (const char* option : options) {
      if (app.count(option) > 0) throw CLI::ValidationError(option, problem);
    }
  };
  if (arguments.is_recording) {
    refuse({"--seat", "--match", "--private", "--start", "--name", "--delay"},
           "it is for a live session, and this is a recording");
  } else {
    refuse({"--at", "--speed", "--paused"}, "it is for a recording, and this names a session");
  }
}

void Declare(CLI::App& app, Arguments& arguments) {
  CLI::Option* name = app.add_option(
      "NAME", arguments.session,
      "The session to show, or the file of a recording; by default, the server's first session");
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
  DeclareReplay(app, arguments.replay, name);
  DeclareServer(app, arguments.server, arguments.token_file);
  app.callback([&] { Check(app, arguments); });
  app.footer(
      "Drag to orbit, right-drag to pan, scroll to zoom, and click to spawn.\n"
      "Keys: Space pauses, S steps, R resets, F frames the scene, H hides the panel, Esc quits.\n"
      "With a seat, the mouse moves your collider, and a pull with the left button strikes or spawns.\n"
      "A game may have keys and buttons of its own, which the window shows.\n"
      "In a recording, Left and Right skip, comma and full stop step, and Up and Down change the speed.");
}

// Nobody joins a game's template: to play it is to find a match.
std::optional<JoinTarget> TargetOf(const Arguments& arguments, bool is_game) {
  using Kind = JoinTarget::Kind;
  const bool plays = arguments.play || arguments.start || !arguments.seat.empty();
  if (arguments.is_private) return JoinTarget{Kind::kPrivateMatch, arguments.session};
  if (is_game && !arguments.seat.empty())
    throw std::runtime_error(arguments.session +
                             " is a game, whose seats are in its matches: use --match or --private");
  if (arguments.match || (plays && is_game)) return JoinTarget{Kind::kMatch, arguments.session};
  if (plays) return JoinTarget{Kind::kSeat, arguments.session, arguments.seat};
  if (arguments.name && !is_game) return JoinTarget{Kind::kSpectator, arguments.session};
  return std::nullopt;
}

ViewerOptions OptionsOf(const Arguments& arguments, bool is_game) {
  ViewerOptions options{.session = arguments.session,
                        .join = TargetOf(arguments, is_game),
                        .applicant = {.name = arguments.name.value_or("")},
                        .starts_early = arguments.start,
                        .size = {arguments.size.first, arguments.size.second},
                        .visible = !arguments.screenshot};
  const bool plays = options.join && options.join->kind != JoinTarget::Kind::kSpectator;
  options.panel = arguments.screenshot ? arguments.panel : !plays && !is_game;
  for (const std::string& label : arguments.labels) {
    const std::size_t equals = label.find('=');
    options.applicant.labels.insert_or_assign(label.substr(0, equals), label.substr(equals + 1));
  }
  return options;
}

void CatchSignals() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { signal_caught = true; });
}

void ShowRecording(const Arguments& arguments) {
  ReplayOptions options = arguments.replay;
  options.size = {arguments.size.first, arguments.size.second};
  options.visible = !arguments.screenshot;
  options.panel = !arguments.screenshot || arguments.panel;
  const recording::Recording recording(arguments.session);
  CatchSignals();
  ReplayViewer viewer(recording, options, signal_caught);
  if (arguments.screenshot) {
    viewer.SaveScreenshot(*arguments.screenshot);
  } else {
    viewer.Run();
  }
}

void Show(const Arguments& arguments) {
  // A wrong address, token or name is reported here. Once the window is open, it waits out any trouble.
  const TokenWatcher token(arguments.server.token, arguments.token_file);
  client::Endpoint server = arguments.server;
  server.token = token.token();
  const client::Connection connection(server);
  bool is_game = false;
  if (arguments.session.empty() && !arguments.screenshot) {
    std::ignore = connection.ListSessions();
  } else if (!arguments.match && !arguments.is_private) {
    is_game = connection.GetSession(arguments.session).info().is_game();
  }

  CatchSignals();
  Viewer viewer(server, token, OptionsOf(arguments, is_game), signal_caught);
  if (arguments.screenshot) {
    viewer.SaveScreenshot(*arguments.screenshot, std::chrono::duration<double>(arguments.delay));
  } else {
    viewer.Run();
  }
}

int Main(int argc, char** argv) {
  // gRPC would print its own line about a failed handshake, ahead of the error that explains it.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  CLI::App app("Shows a session of a Carom server, or plays a recording.", "carom-viewer");
  Arguments arguments;
  Declare(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  arguments.is_recording ? ShowRecording(arguments) : Show(arguments);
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
