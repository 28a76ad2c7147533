// Calls to one server that are never repeated, so that the caller knows which of them went unanswered.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "carom/v1/lobby.pb.h"
#include "carom/v1/meshes.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"

namespace carom::crash {

// The connection broke, there was none, or the store did not answer.
struct Unanswered : std::runtime_error {
  using runtime_error::runtime_error;
};

// The server answered with an error.
struct Refused : std::runtime_error {
  using runtime_error::runtime_error;
};
struct NotFound : Refused {
  using Refused::Refused;
};

class Stream {
 public:
  virtual ~Stream() = default;
  virtual void Write(const v1::FollowRequest& request) = 0;
  [[nodiscard]] virtual v1::Frame Read() = 0;
};

// Each call throws one of the above if it fails. Safe on any thread.
class Calls {
 public:
  explicit Calls(const std::string& address);

  // Without this, the first call connects.
  void WaitForConnection() const;

  v1::SessionInfo Create(const v1::CreateSessionRequest& request) const;
  v1::SessionInfo Fork(const v1::ForkSessionRequest& request) const;
  void Delete(const std::string& session) const;
  [[nodiscard]] std::vector<v1::SessionInfo> List() const;
  [[nodiscard]] v1::GetSessionResponse Get(const std::string& session) const;
  // One chunk, for its tick and hash.
  [[nodiscard]] v1::GetStateResponse State(const std::string& session) const;
  [[nodiscard]] v1::VerifySessionResponse Verify(const std::string& session) const;

  v1::ApplyResponse Apply(const v1::ApplyRequest& request) const;
  // Returns the tick that it reached.
  std::uint64_t Step(const std::string& session, std::uint64_t ticks) const;
  [[nodiscard]] v1::StepResponse Step(const v1::StepRequest& request) const;
  v1::StepManyResponse StepMany(const v1::StepManyRequest& request) const;

  // Returns its hash.
  std::string Upload(const v1::MeshChunk& mesh) const;

  [[nodiscard]] v1::Ticket Join(const v1::JoinRequest& request) const;
  void Leave(const v1::Ticket& ticket) const;
  [[nodiscard]] std::unique_ptr<Stream> Follow(const v1::FollowRequest& request) const;

 private:
  struct Stubs;
  std::shared_ptr<Stubs> stubs_;
};

}  // namespace carom::crash
