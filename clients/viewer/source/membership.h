// A seat or a spectator's place in a session: asked for, held, perhaps lost, and given up at the end.
#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <map>
#include <optional>
#include <string>

#include "clients/cpp/connection.h"
#include "clients/viewer/model/offers.h"
#include "clients/viewer/model/status_message.h"
#include "clients/viewer/source/ticket_file.h"

namespace carom::viewer {

// Who asks for places.
struct Applicant {
  std::string name;
  std::map<std::string, std::string> labels;  // For a match: it meets only those with the same.
};

struct JoinTarget {
  enum class Kind : std::uint8_t { kSpectator, kSeat, kMatch, kPrivateMatch };

  Kind kind = Kind::kSeat;
  std::string session;  // For a match, its game.
  std::string seat;     // Empty: any.
};

class Membership {
 public:
  // It starts without a place. `subject` is the token's.
  Membership(const client::Endpoint& server, Applicant applicant, const std::string& subject);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  // Gives the place up, waiting only a moment for the server. It says on standard error if that fails.
  ~Membership();

  // Takes back a seat that is held for this person, or else waits for the server's answer. Throws
  // client::Error for any refusal but that there is no room.
  void JoinNow(const JoinTarget& target);
  // Gives up any place that it has, and asks for this one, without waiting. If the server cannot be told of
  // the first, the place is kept.
  void Ask(const JoinTarget& target);
  // Asks for the place that has been lost or refused. Someone who was sent away comes back only by choice.
  void Rejoin();

  // Call once a frame; it never waits. While there is no room, it keeps asking. Returns true if the ticket
  // needs a new stream.
  bool Update();
  // Call it with the ticket of the stream, which is another once the lobby has moved the player.
  void Track(const v1::Ticket& ticket);
  // The server has ended the ticket's stream for good. If the token is the cause, the ticket waits for
  // another.
  void Lose(const client::FollowStatus& status);
  void SetToken(const std::string& token);

  [[nodiscard]] PlaceState state() const;
  [[nodiscard]] bool wants_seat() const { return target_ && target_->kind != JoinTarget::Kind::kSpectator; }
  [[nodiscard]] const std::optional<v1::Ticket>& ticket() const { return ticket_; }
  // The seconds for which the server will hold the seat without a stream. Zero without a seat.
  [[nodiscard]] double seconds_held() const;
  // Why the place is not held: in the server's words, and with advice for the window.
  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] const StatusMessage& status_message() const { return status_message_; }
  // Why the latest Ask left the viewer where it was, once. Otherwise empty.
  [[nodiscard]] std::string TakeNotice();

 private:
  using Clock = std::chrono::steady_clock;

  struct Answer {
    std::optional<v1::Ticket> ticket;
    std::optional<client::Error> error;
    bool has_left = false;
  };

  [[nodiscard]] Answer LeaveAndJoin(const std::optional<v1::Ticket>& held, const JoinTarget& target) const;
  [[nodiscard]] v1::Ticket Join(const JoinTarget& target) const;
  bool OnAnswer(const Answer& answer);
  void OnRefusal(const client::Error& error);
  void Hold(const v1::Ticket& ticket);
  void Drop();

  client::Endpoint server_;
  client::Connection connection_;
  const Applicant applicant_;
  TicketFile file_;
  std::optional<JoinTarget> target_;
  std::optional<v1::Ticket> ticket_;
  bool is_reclaimed_ = false;  // The ticket is from the file, and may be stale.
  bool has_no_room_ = false;
  // Since when the ticket has had no stream, for want of a token.
  std::optional<Clock::time_point> suspended_at_;
  // It lasts until a refusal, since the old token may have ended the stream just as the new one came.
  bool has_fresh_token_ = false;
  std::string reason_;
  std::string notice_;
  StatusMessage status_message_;
  std::optional<Clock::time_point> join_at_;
  std::future<Answer> answer_;
};

}  // namespace carom::viewer
