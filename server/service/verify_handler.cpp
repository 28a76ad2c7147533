#include "server/service/verify_handler.h"

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "server/service/recovery.h"

namespace carom::server {
namespace {

v1::VerifySessionResponse Verify(const Journal& journal, const Outbox& caller,
                                 const SessionContext& context) {
  const LongWork long_work(LongWork::kLeastItems);
  const std::string& name = journal.claim().name;
  History history =
      ReadHistory(journal.store_writer().store(), journal.claim().id, MeshCheck::kAlways, context.memory);
  auto roster = std::make_shared<Roster>(name, history.source.scene.game);
  Runner copy(name, std::move(history.source), true, std::move(roster), context, [](const auto&) {});
  const auto should_stop = [&](const ReplayReport& so_far) { return so_far.differs_at || !caller.is_open(); };
  const ReplayReport report = Replay(copy, should_stop).Run(history);

  v1::VerifySessionResponse response;
  response.set_first_tick(report.first_tick);
  response.set_last_tick(copy.state().simulation.world().tick());
  response.set_ticks(report.ticks);
  response.set_batches(report.batches);
  if (report.differs_at) response.set_differs_at(*report.differs_at);
  response.set_hash(fmt::format("{:016x}", copy.state().simulation.world().Hash()));
  return response;
}

}  // namespace

void VerifyHandler::VerifySession(const v1::VerifySessionRequest& request, const OutboxPtr& caller) {
  const SessionPtr session = registry_.Find(request.session());
  const JournalPtr journal = session->journal();
  if (!journal) {
    throw StatusError(Code::kFailedPrecondition, "session " + Quote(request.session()) +
                                                     " is in no store, so it has no journal to check");
  }
  journal->RequireWorking();
  const auto verify = [this, session, journal, caller] {
    try {
      caller->Reply(Message(Verify(*journal, *caller, context_)));
    } catch (const std::exception& error) {
      if (registry_.is_stopped()) return caller->Close(StoppingStatus());
      if (registry_.is_cut_off()) return caller->Close(MovedStatus());
      if (session->is_closed()) return caller->Close({Code::kNotFound, "the session ended during the call"});
      caller->Close(StatusOfReadError(error));
    }
  };
  session->Post(caller, [this, journal, caller, verify](Runner& runner) {
    runner.checkpointer().JournalHash();
    journal->store_writer().Await(journal, [this, caller, verify](const Status& status) {
      status.ok() ? context_.executors.loaders.Post(verify) : caller->Close(status);
    });
  });
}

}  // namespace carom::server
