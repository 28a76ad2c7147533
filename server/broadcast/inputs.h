// What a live stream brings in after its first message.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "carom/v1/streams.pb.h"
#include "server/runtime/clock.h"
#include "server/runtime/outbox.h"

namespace carom::server {

// Whether the intent holds until the next of its kind, as a move does. Any other happens once, as a strike
// does.
[[nodiscard]] inline bool IsLasting(const v1::Intent& intent) {
  return intent.has_move() || intent.has_steer() || intent.has_drive();
}

// One ticket's inputs, from their arrival to their acks. The session comes for them before each tick, so
// an input wakes it only from a rest, or to be refused while it waits for players. Safe on any thread.
class InputQueue {
 public:
  // As in InputAck.
  struct Refusal {
    const char* error;
    const char* reason;
  };
  struct Due {
    std::uint64_t sequence = 0;
    std::uint64_t ticks_late = 0;
    v1::Intent intent;
    const Refusal* refusal = nullptr;  // If set, the input is not to be applied.
  };

  // `ticket` tells this queue from the session's other queues.
  explicit InputQueue(std::uint64_t ticket) : ticket_(ticket) {}
  [[nodiscard]] std::uint64_t ticket() const { return ticket_; }

  // Takes a checked input.
  void Add(const v1::Input& input);
  // Removes and returns the inputs to apply or refuse before the tick after `now`, in order. One for which
  // `ticks_to_wait` gives only a few stays in the queue, since a player who keeps a right's rate exactly is
  // often early.
  [[nodiscard]] std::vector<Due> TakeDue(std::uint64_t now, double tick_rate,
                                         const std::function<double(const v1::Intent&)>& ticks_to_wait);
  // Says whether the session waits for players. Removes and returns the inputs that it refuses for that:
  // those that are not lasting, and have been in the queue during the wait.
  [[nodiscard]] std::vector<Due> SetWaiting(bool is_waiting);
  // Returns false if an input waits. Otherwise the next one wakes the session.
  [[nodiscard]] bool AllowRest();
  // Refuses the waiting inputs, since their ticks are of the old epoch.
  void OnReset();

  // An ack settles every earlier input too, so one that is `held` keeps all later ones back with it.
  // An input that has been settled in that way gets no ack of its own.
  void Acknowledge(v1::InputAck ack, bool held);
  // Releases the held acks up to `sequence`, and wakes the session to send them.
  void Release(std::uint64_t sequence);
  void set_stream(const OutboxPtr& stream);
  // The sequence of the latest input that has been applied or refused, even if its ack is held.
  [[nodiscard]] std::uint64_t last_settled();
  [[nodiscard]] bool HasAcksAfter(std::uint64_t sent);
  // Adds the acks after the first `sent`, as far as they are kept, and raises `sent`.
  void AppendAcks(std::uint64_t& sent, google::protobuf::RepeatedPtrField<v1::InputAck>& acks);
  // The latest ack, even if it is held.
  [[nodiscard]] std::optional<v1::InputAck> LastAck();
  // For a recovery: inputs up to this one have been settled, and count as repeats.
  void ResumeAfter(const v1::InputAck& ack);

 private:
  struct Queued {
    v1::Input input;
    bool came_in_wait = false;
    std::optional<std::uint64_t> due_since;  // The first tick at which it could have been applied.
  };
  struct Delayed {
    v1::InputAck ack;
    bool held = false;
  };

  // Needs the lock.
  void Keep(v1::InputAck ack);

  const std::uint64_t ticket_;
  std::mutex mutex_;
  std::uint64_t last_sequence_ = 0;
  std::uint64_t last_settled_ = 0;
  bool is_session_waiting_ = false;
  bool may_session_rest_ = false;
  std::optional<Due> dropped_;  // The latest that was taken out of the queue unapplied.
  std::deque<Queued> waiting_;
  std::deque<Delayed> delayed_;  // The first is held.
  std::deque<v1::InputAck> acks_;
  std::uint64_t ack_count_ = 0;
  std::weak_ptr<Outbox> stream_;
};

// Takes one Follow stream's credits, inputs, pings and requests for exact state. Safe on any thread.
class Uplink {
 public:
  struct Ping {
    std::uint64_t value = 0;
    TimePoint arrival;
  };

  // `inputs` is null unless the stream holds a seat, of which `seat` is then the index.
  Uplink(OutboxPtr caller, std::shared_ptr<InputQueue> inputs, int seat, const Clock& clock)
      : caller_(std::move(caller)), inputs_(std::move(inputs)), seat_(seat), clock_(clock) {}

  // Throws a StatusError at a bad message.
  void Receive(const v1::FollowRequest& request);
  [[nodiscard]] std::optional<Ping> TakePing();
  [[nodiscard]] InputQueue* inputs() const { return inputs_.get(); }
  [[nodiscard]] int seat() const { return seat_; }
  // The latest `exact` that has come since the last call.
  [[nodiscard]] std::optional<std::uint64_t> TakeExactRequest();
  [[nodiscard]] bool has_exact_request();

 private:
  const OutboxPtr caller_;
  const std::shared_ptr<InputQueue> inputs_;
  const int seat_;
  const Clock& clock_;
  std::mutex mutex_;
  std::optional<Ping> ping_;
  std::optional<std::uint64_t> exact_request_;
};

}  // namespace carom::server
