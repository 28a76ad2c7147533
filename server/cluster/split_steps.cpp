// StepMany on several servers. Each gets the whole request and fails the sessions that it lacks, so a retry
// is the same request wherever they have gone by then.
#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "server/cluster/node.h"
#include "server/session/arrays.h"
#include "server/session/event_feed.h"
#include "server/session/random.h"

namespace carom::cluster {
namespace {

using Response = v1::StepManyResponse;
using Particles = v1::ParticleArrays;

constexpr std::size_t kEventBytes = session::EventLog::kRowBytes;

template <typename Value>
Value ValueAt(const std::string& array, std::size_t index) {
  Value value;
  std::memcpy(&value, array.substr(index * sizeof value, sizeof value).data(), sizeof value);
  return value;
}

// The entries of one session in arrays that have `total`.
struct Span {
  void Copy(const std::string& from, std::string& to) const {
    if (count > 0) to.append(from, first * (from.size() / total), count * (from.size() / total));
  }
  void Advance(std::size_t next_count) { first += std::exchange(count, next_count); }

  std::size_t total = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

// Goes through one server's reply, session by session.
class Reader {
 public:
  explicit Reader(Response response)
      : reply_(std::move(response)),
        session_{reply_.over().size()},
        particles_{reply_.particles().ids().size() / sizeof(std::uint64_t)},
        counters_{reply_.counters().size() / sizeof(std::int64_t)},
        events_{reply_.events().rows().size() / kEventBytes} {}

  void Advance() {
    session_.Advance(1);
    particles_.Advance(ValueAt<std::uint32_t>(reply_.particle_counts(), session_.first));
    counters_.Advance(ValueAt<std::uint32_t>(reply_.counter_counts(), session_.first));
    events_.Advance(0);
    while (events_.first + events_.count < events_.total &&
           SessionOfEvent(events_.first + events_.count) == session_.first)
      ++events_.count;
    while (failure_ < reply_.failures_size() && reply_.failures(failure_).index() < session_.first)
      ++failure_;
  }

  void CopyTo(Response& whole) {
    if (failure_ < reply_.failures_size() && reply_.failures(failure_).index() == session_.first)
      *whole.add_failures() = reply_.failures(failure_);
    for (const auto array :
         {&Response::mutable_epochs, &Response::mutable_ticks, &Response::mutable_acts_refused,
          &Response::mutable_particle_counts, &Response::mutable_colliders, &Response::mutable_counter_counts,
          &Response::mutable_over, &Response::mutable_winners, &Response::mutable_events_dropped}) {
      session_.Copy(*(reply_.*array)(), *(whole.*array)());
    }
    counters_.Copy(reply_.counters(), *whole.mutable_counters());
    if (reply_.has_events()) events_.Copy(reply_.events().rows(), *whole.mutable_events()->mutable_rows());
    if (reply_.has_particles()) CopyParticles(*reply_.mutable_particles(), *whole.mutable_particles());
  }

 private:
  [[nodiscard]] std::uint32_t SessionOfEvent(std::size_t row) const {
    return ValueAt<std::uint32_t>(reply_.events().rows(),
                                  ((row + 1) * kEventBytes / sizeof(std::uint32_t)) - 1);
  }

  void CopyParticles(Particles& from, Particles& to) {
    for (const auto array :
         {&Particles::mutable_ids, &Particles::mutable_positions, &Particles::mutable_velocities,
          &Particles::mutable_spins, &Particles::mutable_radii, &Particles::mutable_masses,
          &Particles::mutable_colors, &Particles::mutable_motions}) {
      particles_.Copy(*(from.*array)(), *(to.*array)());
    }
    if (group_numbers_.empty()) {
      group_numbers_ = session::NumbersAmong({from.group_names().begin(), from.group_names().end()},
                                             *to.mutable_group_names());
    }
    for (std::size_t i = 0; i < particles_.count && !from.groups().empty(); ++i) {
      const auto own = ValueAt<std::uint16_t>(from.groups(), particles_.first + i);
      session::AppendBytes(*to.mutable_groups(), group_numbers_.at(own));
    }
  }

  Response reply_;
  Span session_;
  Span particles_;
  Span counters_;
  Span events_;
  int failure_ = 0;
  std::vector<std::uint16_t> group_numbers_;
};

// A server that has refused the whole request fails its sessions, unless all have.
Response Merge(const std::vector<MemberId>& holders, const std::map<MemberId, Answer>& answers) {
  std::map<MemberId, Reader> readers;
  for (const auto& [server, answer] : answers) {
    if (answer.status.ok()) readers.emplace(server, answer.As<Response>());
  }
  if (readers.empty()) return answers.begin()->second.As<Response>();
  Response whole;
  for (const MemberId holder : holders) {
    for (auto& [server, reader] : readers) reader.Advance();
    const auto own = readers.find(holder);
    const int failures = whole.failures_size();
    (own == readers.end() ? readers.begin() : own)->second.CopyTo(whole);
    if (own != readers.end() || !answers.contains(holder) || whole.failures_size() == failures) continue;
    const auto& [code, message] = answers.at(holder).status;
    whole.mutable_failures(failures)->set_code(static_cast<std::uint32_t>(code));
    whole.mutable_failures(failures)->set_message(message);
  }
  return whole;
}

}  // namespace

void StepEverywhere(Node& node, v1::StepManyRequest request, const session::OutboxPtr& caller) {
  if (request.request_id().empty()) request.set_request_id(session::RandomKey());
  const std::vector<std::string> names(request.sessions().begin(), request.sessions().end());
  Effort::Make(node.steppers, caller,
               [&node, names, asked = session::Message(request), caller, begun = false](Effort&) mutable {
                 try {
                   const std::vector<MemberId> holders = node.peers.Locate(names);
                   std::map<MemberId, std::future<Answer>> pending;
                   for (const MemberId holder : holders) {
                     const MemberId server =
                         holder == store::Directory::kFree ? node.membership.id() : holder;
                     if (!pending.contains(server))
                       pending[server] =
                           node.peers.Ask(server, "/carom.v1.Sessions/StepMany", caller->identity(), asked);
                   }
                   begun = true;
                   std::map<MemberId, Answer> answers;
                   for (auto& [server, answer] : pending) answers[server] = answer.get();
                   for (const auto& [server, answer] : answers) {
                     if (answer.was_turned_away() || answer.was_cut_off()) throw NotYet(answer.status);
                   }
                   caller->Reply(session::Message(Merge(holders, answers)));
                 } catch (const std::exception& error) {
                   const bool may_pass = dynamic_cast<const NotYet*>(&error) != nullptr ||
                                         dynamic_cast<const store::Failure*>(&error) != nullptr;
                   if (!begun || !may_pass) throw;
                   throw NotYet({session::Code::kUnknown,
                                 "the outcome is unknown, because a server has not answered"});
                 }
               });
}

}  // namespace carom::cluster
