// The host's part in StepMany: it hands each session its errand.
#include <map>
#include <utility>

#include "server/session/errand.h"
#include "server/session/host.h"
#include "server/session/session.h"

namespace carom::session {
namespace {

struct Delivery {
  std::shared_ptr<Session> session;
  ErrandPtr errand;
};

// Runs `work`, unless the errand has failed, and makes a Refusal that errand's failure.
void Attempt(Errand& errand, const auto& work) try {
  if (errand.call) work();
} catch (const Refusal& refusal) {
  errand.Fail(StatusOf(refusal));
}

void Deliver(const Delivery& delivery) {
  Attempt(*delivery.errand, [&] {
    delivery.session->Post(nullptr, [errand = delivery.errand](Runner& runner) { runner.Run(errand); });
  });
}

// One copy serves all the sessions that go back to it.
void DeliverAfterCopying(Runner& held, const std::vector<Delivery>& deliveries, Budget& budget) {
  std::shared_ptr<const Origin> copy;
  for (const Delivery& delivery : deliveries) {
    Attempt(*delivery.errand, [&] {
      if (!copy) copy = std::make_shared<const Origin>(held.Copy(budget));
      delivery.errand->reset->snapshot = copy;
    });
    Deliver(delivery);
  }
}

BatchPtr ResetBatch(const v1::Reset& reset, Budget& budget) {
  Commands commands;
  *commands.Add()->mutable_reset() = reset;
  return MakeOwnBatch(std::move(commands), budget);
}

}  // namespace

void Host::StepMany(v1::StepManyRequest request, const OutboxPtr& caller) {
  const auto call = std::make_shared<ManySteps>(std::move(request), caller, resources_.transit);
  const v1::StepManyRequest& asked = call->request();
  std::vector<Delivery> deliveries(asked.sessions_size());
  {
    const std::lock_guard lock(mutex_);
    RequireRunning();
    for (int index = 0; index < asked.sessions_size(); ++index) {
      Delivery& delivery = deliveries[index];
      delivery.errand = std::make_shared<Errand>(call, index);
      delivery.errand->ticks = asked.ticks();
      Attempt(*delivery.errand, [&] { delivery.session = FindLocked(asked.sessions(index), "sessions"); });
    }
  }
  for (const std::uint32_t index : asked.hold()) deliveries[index].errand->ticks = 0;
  for (const v1::SessionCommands& given : asked.commands()) {
    Errand& errand = *deliveries[given.index()].errand;
    Attempt(errand, [&] {
      v1::ApplyRequest apply;
      *apply.mutable_commands() = given.commands();
      errand.commands = MakeBatch(std::move(apply), resources_);
    });
  }

  std::map<std::shared_ptr<Session>, std::vector<Delivery>> by_snapshot;
  for (const v1::SessionReset& given : asked.resets()) {
    Delivery& delivery = deliveries[given.index()];
    Attempt(*delivery.errand, [&] {
      delivery.errand->reset = ResetBatch(given.reset(), resources_.held);
      if (given.reset().snapshot().empty()) return;
      const std::shared_ptr<Session> held = Find(given.reset().snapshot(), "snapshot");
      if (held->scene().game != delivery.session->scene().game) {
        Checker().Refuse("snapshot",
                         Quote(given.reset().snapshot()) + " is not related to the session by forks",
                         Code::kFailedPrecondition);
      }
      by_snapshot[held].push_back(std::exchange(delivery, {}));
    });
  }
  for (const auto& [held, waiting] : by_snapshot) {
    try {
      held->Post(nullptr, [this, list = waiting](Runner& runner) {
        DeliverAfterCopying(runner, list, resources_.transit);
      });
    } catch (const Refusal& refusal) {
      for (const Delivery& delivery : waiting) delivery.errand->Fail(StatusOf(refusal));
    }
  }
  for (const Delivery& delivery : deliveries) {
    if (delivery.errand) Deliver(delivery);
  }
}

}  // namespace carom::session
