#include "server/service/match_merger.h"

#include <algorithm>
#include <chrono>
#include <map>

namespace carom::server {
namespace {

// The longest that two players wait apart. In a cluster, each look for company costs a query.
constexpr std::chrono::milliseconds kSweepInterval{500};

bool MayMerge(Session& session) {
  return session.roster().is_match() && !session.is_closed() && session.is_live();
}

}  // namespace

void MatchMerger::Arm() {
  if (is_armed_.exchange(true)) return;
  executors_.clock->CallAfter(kSweepInterval, [this] { executors_.workers.Post([this] { Sweep(); }); });
}

void MatchMerger::Sweep() {
  is_armed_ = false;
  std::map<std::pair<std::string, Entries>, std::vector<Candidate>> groups;
  for (const SessionPtr& session : registry_.List()) {
    if (!session->roster().is_match()) continue;
    const Roster::Outlook outlook = session->roster().DescribeOutlook();
    if (outlook.has_movable) Arm();
    if (MayMerge(*session) && (outlook.wants_company || outlook.mover))
      groups[{GameOf(session->creation().name), session->scene().labels}].push_back({outlook.rank, session});
  }
  for (auto& [key, candidates] : groups) {
    const SessionPtr lonely = Merge(std::move(candidates));
    if (lonely && remote_.seek_company) remote_.seek_company(lonely);
  }
}

SessionPtr MatchMerger::Merge(std::vector<Candidate> candidates) {
  // The registry has listed them by name.
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rank);
  SessionPtr lonely;
  auto first_open = candidates.begin();
  for (auto source = candidates.end(); source != candidates.begin();) {
    Roster& roster = (--source)->match->roster();
    while (first_open < source && !first_open->match->roster().DescribeOutlook().wants_company) ++first_open;
    for (auto target = first_open; target < source && roster.DescribeOutlook().mover; ++target) {
      while (Move(*source->match, *target->match)) {
      }
    }
    if (!lonely && roster.DescribeOutlook().mover) lonely = source->match;
  }
  return lonely;
}

// Under the registry's lock, nobody who comes meanwhile takes the source for closed and starts a third match.
bool MatchMerger::Move(Session& source, Session& target) {
  const Lock lock = registry_.AcquireLock();
  if (registry_.is_stopped() || !MayMerge(target) || !target.roster().DescribeOutlook().wants_company)
    return false;
  const std::optional<Roster::Departure> departure = source.roster().BeginMove();
  if (!departure) return false;
  const TimePoint now = executors_.clock->Now();
  const std::optional<v1::Ticket> ticket = target.roster().TakeIn(departure->applicant, now);
  const bool has_moved = source.roster().EndMove(*departure, ticket, target.journal().get(), now);
  if (ticket && !has_moved) target.roster().Leave(LeaveRequestOf(*ticket));
  source.Wake();
  target.Wake();
  return has_moved;
}

void MatchMerger::GiveUp(const v1::Ticket& ticket) {
  if (remote_.give_up) return remote_.give_up(ticket);
  // The player may have been moved on from there, too.
  for (std::optional<v1::Ticket> next = ticket; next && registry_.Has(next->session());) {
    const SessionPtr match = registry_.Find(next->session());
    next = match->roster().Leave(LeaveRequestOf(*next));
    match->Wake();
  }
}

std::optional<Roster::Rank> MatchMerger::BestRank(const MatchRequest& request) const {
  const std::optional<Candidate> best = FindBest(registry_.AcquireLock(), request);
  return best ? std::optional(best->rank) : std::nullopt;
}

void MatchMerger::TakeIn(const MatchRequest& request, Outbox& caller) {
  const Lock lock = registry_.AcquireLock();
  const std::optional<Candidate> best = FindBest(lock, request);
  const std::optional<v1::Ticket> ticket =
      best ? best->match->roster().TakeIn(request.applicant, executors_.clock->Now()) : std::nullopt;
  if (!ticket) throw StatusError(Code::kFailedPrecondition, "no match here wants company");
  best->match->HoldReplyUntilDurable(caller);
  caller.Reply(Message(*ticket));
  best->match->Wake();
}

std::optional<MatchMerger::Candidate> MatchMerger::FindBest(const Lock& lock,
                                                            const MatchRequest& request) const {
  std::optional<Candidate> best;
  for (const SessionPtr& match : registry_.List(lock, request.game + kMatchMark)) {
    if (!MayMerge(*match) || match->scene().labels != request.scene.labels) continue;
    const Roster::Outlook outlook = match->roster().DescribeOutlook();
    if (!outlook.wants_company || match->roster().HasSeatFor(request.applicant)) continue;
    if (!best || outlook.rank > best->rank) best = Candidate{outlook.rank, match};
  }
  return best;
}

}  // namespace carom::server
