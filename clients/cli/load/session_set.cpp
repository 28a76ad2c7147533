#include "clients/cli/load/session_set.h"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "clients/cli/terminal/output.h"

namespace carom::cli::load {
namespace {

// Calls are not cancelled at Ctrl-C, since one may have made a session. This bounds the wait instead.
constexpr std::chrono::seconds kCallDeadline{30};
// A run that has lost its server has failed, and should say so soon.
constexpr std::chrono::seconds kRetryFor{3};
constexpr double kIdleTimeoutSeconds = 30;

}  // namespace

SessionSet::SessionSet(const client::Endpoint& server, bool stored)
    : connection_(server, {.deadline = kCallDeadline, .retry_for = kRetryFor}),
      name_(fmt::format("load-{:08x}", std::random_device()())),
      ephemeral_(!stored) {}

SessionSet::~SessionSet() {
  for (const std::string& session : sessions_) {
    try {
      connection_.DeleteSession(session);
    } catch (const client::Error& error) {
      if (error.code() == client::StatusCode::kNotFound) continue;
      Note(fmt::format("carom: the sessions of {} are left to expire: {}", name_, error.what()));
      return;
    }
  }
}

std::string SessionSet::Create(const v1::Scene& scene) {
  v1::CreateSessionRequest request;
  request.set_session(name_);
  *request.mutable_scene() = scene;
  request.set_ephemeral(ephemeral_);
  request.set_idle_timeout(kIdleTimeoutSeconds);
  connection_.CreateSession(std::move(request));
  sessions_.insert(name_);
  return name_;
}

v1::Ticket SessionSet::JoinOrCreate(const v1::Scene& scene) {
  v1::JoinOrCreateRequest request;
  request.set_session(name_);
  request.set_name(fmt::format("player {}", ++players_));
  *request.mutable_scene() = scene;
  request.set_ephemeral(ephemeral_);
  v1::Ticket ticket = connection_.JoinOrCreate(std::move(request));
  sessions_.insert(ticket.session());
  return ticket;
}

}  // namespace carom::cli::load
