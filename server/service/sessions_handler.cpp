#include "server/service/sessions_handler.h"

#include <map>
#include <tuple>

#include "proto/limits.h"
#include "server/core/base/long_work.h"
#include "server/core/queries/query.h"
#include "server/core/snapshot/writer.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"
#include "server/core/validation/validate_game.h"
#include "server/service/method.h"
#include "server/session/reads.h"

namespace carom::server {
namespace {

// A save waits for the memory that an earlier copy of the session holds.
constexpr std::chrono::seconds kLongestWaitToSave{30};
constexpr std::chrono::milliseconds kSaveInterval{50};

v1::SessionInfo DescribeSetAside(const std::string& name, const Status& status) {
  v1::SessionInfo info;
  info.set_name(name);
  info.set_set_aside(status.message);
  return info;
}

Pages Chunks(ChunkRun chunk_run) {
  return {chunk_run.count, [build = std::move(chunk_run.build)](std::size_t index) {
            v1::SaveSessionResponse response;
            response.set_chunk(build(index));
            return Message(response);
          }};
}

// For any request that makes a session. The result has no key yet.
Creation CreationOf(const auto& request) {
  ValidateSessionName(request.session());
  ValidateIdleTimeout(request.idle_timeout());
  return {.name = request.session(),
          .paused = request.paused(),
          .idle_timeout = Seconds(request.idle_timeout()),
          .ephemeral = request.ephemeral()};
}

bool HasFreeSeat(const v1::SessionInfo& info) {
  return info.seats_taken() < info.seat_count() && !info.is_game() && !info.locked();
}

}  // namespace

void SessionsHandler::CreateSession(v1::CreateSessionRequest request, const OutboxPtr& caller) {
  Creation creation = CreationOf(request);
  registry_.RequireRecovered(creation.name);
  const Scene scene = MakeScene(std::move(request), memory_);
  creation.key = scene.batch->key;
  factory_.Create(
      std::move(creation), [scene] { return SessionSource{scene}; }, caller);
}

void SessionsHandler::ListSessions(const v1::ListSessionsRequest& request, const OutboxPtr& caller) {
  CheckLabels(request.labels());
  registry_.RequireAllRecovered();
  const auto is_listed = [&](const std::string& name, const Entries& labels) {
    return name >= request.page_token() && IsListed(name, labels, caller->identity(), request.labels());
  };
  std::map<std::string, std::function<v1::SessionInfo()>> listed;
  {
    const auto lock = registry_.AcquireLock();
    for (const SessionPtr& session : registry_.List(lock)) {
      const std::string& name = session->creation().name;
      if (is_listed(name, session->scene().labels)) listed[name] = std::bind_front(&Session::Info, session);
    }
    for (const auto& [name, set_aside] : registry_.ListSetAside(lock)) {
      if (is_listed(name, {})) listed[name] = std::bind_front(DescribeSetAside, name, set_aside.status);
    }
  }
  v1::ListSessionsResponse response;
  std::size_t bytes = 0;
  for (const auto& [name, describe] : listed) {
    v1::SessionInfo info = describe();
    if (request.free_seat() && !HasFreeSeat(info)) continue;
    bytes += info.ByteSizeLong();
    if (bytes > kChunkBytes) {
      response.set_next_page_token(name);
      break;
    }
    *response.add_sessions() = std::move(info);
  }
  caller->Reply(Message(response));
}

void SessionsHandler::WatchSessions(v1::WatchSessionsRequest request, const OutboxPtr& caller) {
  CheckLabels(request.labels());
  Checker().Name("game", request.game());
  registry_.RequireAllRecovered();
  registry_.Watch(std::make_shared<SessionWatcher>(std::move(request), caller));
}

void SessionsHandler::GetSession(const v1::GetSessionRequest& request, const OutboxPtr& caller) {
  const SessionPtr session = registry_.Find(request.session());
  session->Read(caller, [caller](Runner& runner) {
    runner.Refresh();
    ReplyWithDescription(runner.state(), *caller);
  });
}

void SessionsHandler::DeleteSession(const v1::DeleteSessionRequest& request, const OutboxPtr& caller) {
  const auto reply = [caller] { caller->Reply(Message(v1::DeleteSessionResponse())); };
  const SessionPtr session = registry_.Remove(request.session(), *caller);
  if (!session) return reply();
  session->Close({Code::kNotFound, "session " + Quote(request.session()) + " was deleted"}, reply);
}

void SessionsHandler::Apply(v1::ApplyRequest request, const OutboxPtr& caller) {
  const SessionPtr session = registry_.Find(request.session());
  session->Apply(MakeBatch(std::move(request), memory_), caller);
}

void SessionsHandler::Step(v1::StepRequest request, const OutboxPtr& caller) {
  Checker().Count("ticks", request.ticks(), 0, kMaxStepTicks);
  ValidateEventFilter(request.events(), Checker("events"));
  ValidateEventFilter(request.until_event(), Checker("until_event"));
  std::ignore = CheckedColumns(request.state().arrays(), Checker("state.arrays"));
  for (int i = 0; i < request.commands_size(); ++i) {
    const v1::SetClock& clock = request.commands(i).set_clock();
    if (clock.has_paused() && !clock.paused())
      Checker().In("commands", i).Refuse("set_clock.paused", "a step cannot resume its session");
  }
  const SessionPtr session = registry_.Find(request.session());
  StepOrder order{.key = KeyOf(request.request_id(), request)};
  if (!request.commands().empty()) {
    v1::ApplyRequest apply;
    apply.mutable_commands()->Swap(request.mutable_commands());
    order.commands = MakeBatch(std::move(apply), memory_);
  }
  order.request = std::move(request);
  session->Step(std::make_shared<const StepOrder>(std::move(order)), caller);
}

void SessionsHandler::GetState(const v1::GetStateRequest& request, const OutboxPtr& caller) {
  std::ignore = CheckedColumns(request.arrays(), Checker("arrays"));
  registry_.Find(request.session())->Read(caller, [request, caller](Runner& runner) {
    ReplyWithState(runner.state(), request, *caller);
  });
}

void SessionsHandler::Query(v1::QueryRequest request, const OutboxPtr& caller) {
  const SessionPtr session = registry_.Find(request.session());
  ValidateQueries(request);
  const auto reservation =
      std::make_shared<MemoryReservation>(memory_.transit, request.SpaceUsedLong(), "the request");
  session->Read(caller, [reservation, asked = std::move(request), caller](Runner& runner) {
    const Simulation& simulation = runner.state().simulation;
    // Even one query may be long, among many triangles.
    const LongWork long_work(LongWork::kLeastItems);
    v1::QueryResponse response = QueryAnswerer(simulation.world(), simulation.catalog()).Answer(asked);
    response.set_epoch(simulation.epoch());
    caller->Reply(Message(response));
  });
}

void SessionsHandler::SaveSession(const v1::SaveSessionRequest& request, const OutboxPtr& caller) {
  Save(registry_.Find(request.session()), caller, executors_.clock->Now() + kLongestWaitToSave);
}

void SessionsHandler::Save(const SessionPtr& session, const OutboxPtr& caller, TimePoint deadline) {
  const auto try_again = [this, weak = std::weak_ptr(session), caller, deadline] {
    caller->Guard([&] {
      const SessionPtr same = weak.lock();
      if (!same) throw StatusError(Code::kNotFound, "the session ended during the call");
      Save(same, caller, deadline);
    });
  };
  session->Read(caller, [this, caller, deadline, try_again](Runner& runner) {
    std::optional<SessionSource> made = runner.state().simulation.CopyToSave();
    if (!made && executors_.clock->Now() < deadline)
      return executors_.clock->CallAfter(kSaveInterval, try_again);
    if (!made) {
      throw StatusError(
          Code::kResourceExhausted,
          "an earlier copy of the session is still on its way to the store or to a client, and the "
          "server has no memory for a second (see caromd --memory)");
    }
    executors_.loaders.Post([this, caller, copy = std::make_shared<const SessionSource>(*std::move(made))] {
      caller->Guard([&] {
        for (ChunkRun& chunk_run : WriteSnapshot(copy, MeshesOf(*copy, memory_.meshes), memory_.transit))
          caller->Send(Chunks(std::move(chunk_run)));
        caller->Close();
      });
    });
  });
}

void SessionsHandler::ForkSession(const v1::ForkSessionRequest& request, const OutboxPtr& caller) {
  Creation creation = CreationOf(request);
  creation.key = KeyOf(request.request_id(), request);
  registry_.RequireRecovered(creation.name);
  if (factory_.ReplyIfCreated(creation, *caller)) return;
  registry_.Find(request.source(), "source")->Read(caller, [this, creation, caller](Runner& runner) {
    factory_.Create(
        creation,
        [copy = std::make_shared<SessionSource>(runner.state().simulation.Copy(memory_.held))] {
          return std::move(*copy);
        },
        caller);
  });
}

void SessionsHandler::RestoreStream::Receive(Request request) {
  if (!first_) {
    ValidateSessionName(request.session());
    handler_.registry_.RequireRecovered(request.session());
  }
  reader_->Append(request.chunk());
  request.clear_chunk();
  if (!first_) first_ = request;
}

void SessionsHandler::RestoreStream::End() {
  if (!first_) RefuseNoRequest();
  Creation creation = CreationOf(*first_);
  ValidateRequestId(first_->request_id());
  // How the file was cut into chunks does not make it another request.
  creation.key = {first_->request_id(), reader_->digest() + std::size_t{first_->paused()}};
  handler_.factory_.Create(
      std::move(creation), [reader = std::move(reader_)] { return std::move(*reader).Finish(); }, caller_);
}

}  // namespace carom::server
