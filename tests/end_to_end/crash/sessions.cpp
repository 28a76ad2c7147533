// The actors that command, step, create and delete sessions.

#include <algorithm>
#include <map>
#include <optional>

#include "tests/client/messages.h"
#include "tests/end_to_end/crash/mirror.h"

namespace carom::crash {
namespace {

using client::Parse;

// Balls that collide, pile up in a funnel and expire, so that the smallest difference grows.
constexpr const char* kScene = R"(
    gravity: [0, -9.81, 0]
    colliders { name: "funnel" mesh {} material { friction: 0.4 } }
    colliders { name: "room" box { half_extents: [1, 1, 1] } hollow: true }
    colliders { name: "paddle" box { half_extents: [0.1, 0.1, 0.1] } position: [0, 0.5, 0] }
    particles { count: 12 spread: [0.4, 0.2, 0.4] speed: 3 material { restitution: 0.5 } }
    particles { count: 30 spread: [0.4, 0.2, 0.4] speed: 4 group: "ghosts" }
    emitters { particle { position: [0.5, 0.8, 0] speed: 2 lifetime: 0.6 } rate: 30 cone: 180 }
    pairs { groups: ["ghosts", "ghosts"] response: PASS }
    pairs { groups: ["ghosts", "default"] response: PASS })";

v1::MeshChunk Funnel(std::uint64_t variant) {
  auto mesh = Parse<v1::MeshChunk>(R"(
      vertices: [0, 0, 0,  -1, -0.4, -1,  1, -0.4, -1,  1, -0.4, 1,  -1, -0.4, 1]
      triangles: [0, 1, 2,  0, 2, 3,  0, 3, 4,  0, 4, 1])");
  mesh.set_vertices(1, -0.9 + 0.01 * static_cast<double>(variant));
  return mesh;
}

// A mesh that no session uses does not outlive its server, so a retry uploads it again.
v1::SessionInfo Create(const Calls& server, const std::string& name, const std::string& id,
                       std::uint64_t variant, bool paused) {
  v1::CreateSessionRequest request;
  request.set_session(name);
  request.set_request_id(id);
  request.set_paused(paused);
  *request.mutable_scene() = Parse<v1::Scene>(kScene);
  request.mutable_scene()->set_seed(variant);
  request.mutable_scene()->mutable_colliders(0)->mutable_mesh()->set_hash(server.Upload(Funnel(variant)));
  return server.Create(request);
}

class CommandingActor : public Actor {
 public:
  using Actor::Actor;

 protected:
  [[nodiscard]] Mirror Found(const Calls& server, const std::string& name, bool paused) {
    const std::uint64_t variant = Below(4);
    Create(reference(), name, "", variant, true);
    return {shared(), Create(server, name, NewId(), variant, paused)};
  }

  // Every batch spawns, so one that is lost or doubled shifts the ids in all later replies.
  [[nodiscard]] v1::ApplyRequest NewBatch(const Mirror& mirror, const std::string& first_commands = "") {
    auto request = Parse<v1::ApplyRequest>(first_commands + "commands { spawn { lifetime: 0.2 position: [" +
                                           Signed() + "e-1, 0.8, 0] velocity: [1, 0, " + Signed() + "] } }");
    request.set_session(mirror.name());
    request.set_request_id(NewId());
    if (Below(4) == 0) AddBulk(request);
    return request;
  }

  [[nodiscard]] std::string AnyCommand() {
    switch (Below(24)) {
      case 0:
        return "commands { reset { seed: " + std::to_string(Below(100)) + " } }";
      case 1:
        return "commands { set_parameters { gravity: [" + Signed() + ", -9, 0] } }";
      case 2:
      case 3:
        return "commands { set_metadata { entries { key: 'note' value: '" + Signed() + "' } } }";
      case 4:
      case 5:
        return "commands { drive_collider { collider { name: 'paddle' } target { seconds: 0.4 position: [" +
               Signed() + "e-1, 0.5, 0.3] } } }";
      default:
        return "commands { impulse { id: " + std::to_string(1 + Below(40)) + " impulse: [" + Signed() +
               ", 2, 0] } }";
    }
  }

  void Apply(const Calls& server, Mirror& mirror, const v1::ApplyRequest& request) {
    Make(server, [&mirror, request](const Calls& to, bool) { mirror.Apply(to, request); });
  }

  // Ticks are durable only once a later change is, so the state is compared after one.
  void Audit(const Calls& server, Mirror& mirror) {
    const v1::GetStateResponse state = server.State(mirror.name());
    Make(server, [&mirror, state, request = NewBatch(mirror)](const Calls& to, bool is_retry) {
      const v1::ApplyResponse response = to.Apply(request);
      // A cluster makes the retry by itself.
      if (!is_retry && response.epoch() == state.epoch()) mirror.RequireTwinReaches(state);
      mirror.Replay(request, response);
    });
  }

 private:
  // Fills the journal, which brings on checkpoints without much simulation, and churns the slots.
  static void AddBulk(v1::ApplyRequest& request) {
    v1::SpawnBatch* dust = request.add_commands()->mutable_spawn_batch();
    dust->mutable_shared()->set_group("dust");
    for (int number = 0; number < 3 * 1000; ++number) {
      dust->add_positions(0.25);
      dust->add_velocities(0.5);
    }
    request.add_commands()->mutable_remove()->set_group("dust");
  }
};

class LiveSessionActor : public CommandingActor {
 public:
  using CommandingActor::CommandingActor;

  void SetUp(const Calls& server) override {
    mirror_ = std::make_unique<Mirror>(Found(server, "running", false));
  }

  void Recover(const Calls& server) override {
    mirror().CheckEpoch(server);
    Retry(server);
    mirror().CheckMemory(server);
    Audit(server, mirror());
  }

  void Act(const Calls& server) override {
    switch (Below(10)) {
      case 0:
        return Audit(server, mirror());
      case 1:
        return Apply(server, mirror(),
                     NewBatch(mirror(), std::string("commands { set_clock { paused: ") +
                                            (Below(4) == 0 ? "true" : "false") +
                                            " time_scale: " + std::to_string(1 + Below(4)) + " } }"));
      case 2:
        return Schedule(server);
      default:
        return Apply(server, mirror(), NewBatch(mirror(), AnyCommand()));
    }
  }

 private:
  Mirror& mirror() { return *mirror_; }

  void Schedule(const Calls& server) {
    v1::ApplyRequest request = NewBatch(mirror());
    request.set_at_tick(mirror().tick() + 1 + Below(60));
    Make(server, [this, request](const Calls& to, bool) {
      v1::ApplyResponse response;
      try {
        response = to.Apply(request);
      } catch (const Refused& refusal) {
        // Its tick passed before it arrived.
        if (std::string_view(refusal.what()).find("at_tick") == std::string_view::npos) throw;
        return;
      }
      mirror().Replay(request, response);
    });
  }

  std::unique_ptr<Mirror> mirror_;
};

class SteppingActor : public CommandingActor {
 public:
  using CommandingActor::CommandingActor;

  void SetUp(const Calls& server) override {
    for (const char* name : {"paused-a", "paused-b"}) mirrors_.push_back(Found(server, name, true));
  }

  void Recover(const Calls& server) override {
    for (Mirror& mirror : mirrors_) mirror.CheckEpoch(server);
    Retry(server);
    RepeatStepMany(server);
    for (Mirror& mirror : mirrors_) {
      mirror.CheckMemory(server);
      const v1::GetStateResponse state = server.State(mirror.name());
      RequireEqual(mirror.name() + ": the tick", state.tick(), mirror.tick());
      mirror.RequireTwinReaches(state);
    }
  }

  void Act(const Calls& server) override {
    Mirror& mirror = mirrors_[Below(mirrors_.size())];
    last_reply_.reset();
    switch (Below(5)) {
      case 0:
        return Step(server, mirror, 1 + Below(40));
      case 1:
        return StepMany(server);
      case 2: {
        v1::ApplyRequest request = NewBatch(mirror);
        request.set_at_tick(mirror.tick() + 1 + Below(60));
        return Apply(server, mirror, request);
      }
      default:
        return Apply(server, mirror, NewBatch(mirror, AnyCommand()));
    }
  }

 private:
  void Step(const Calls& server, Mirror& mirror, std::uint64_t ticks) {
    v1::StepRequest request;
    request.set_session(mirror.name());
    request.set_ticks(ticks);
    request.set_request_id(NewId());
    *request.mutable_commands() = NewBatch(mirror).commands();
    request.mutable_state();
    Make(server, [this, &mirror, request](const Calls& to, bool) {
      const v1::StepResponse reply = WithoutEpochs(to.Step(request));
      RequireEqual(mirror.name() + ": the reply to a step", reply, WithoutEpochs(reference().Step(request)));
      mirror.NoteTicks(request.ticks());
      ++counts().steps;
    });
  }

  static v1::StepResponse WithoutEpochs(v1::StepResponse reply) {
    reply.clear_epoch();
    reply.mutable_state()->clear_epoch();
    return reply;
  }

  void StepMany(const Calls& server) {
    v1::StepManyRequest request;
    request.set_request_id(NewId());
    request.set_ticks(1 + Below(8));
    request.mutable_particles();
    for (const Mirror& mirror : mirrors_) {
      v1::SessionCommands* commands = request.add_commands();
      commands->set_index(request.sessions_size());
      *commands->mutable_commands() = NewBatch(mirror).commands();
      request.add_sessions(mirror.name());
    }
    Make(server, [this, request](const Calls& to, bool) {
      const v1::StepManyResponse reply = WithoutEpochs(to.StepMany(request));
      RequireEqual("the reply to StepMany", reply, WithoutEpochs(reference().StepMany(request)));
      for (Mirror& mirror : mirrors_) mirror.NoteTicks(request.ticks());
      last_request_ = request;
      last_reply_ = reply;
      ++counts().steps;
    });
  }

  // It observes the present, so only with no change since is its reply the same.
  void RepeatStepMany(const Calls& server) {
    if (!last_request_) return;
    const v1::StepManyResponse reply = WithoutEpochs(server.StepMany(*last_request_));
    if (last_reply_) RequireEqual("the reply to a repeated StepMany", reply, *last_reply_);
    ++counts().repeats;
  }

  static v1::StepManyResponse WithoutEpochs(v1::StepManyResponse reply) {
    Require(reply.failures().empty(), "StepMany failed: " + reply.ShortDebugString().substr(0, 600));
    reply.clear_epochs();
    return reply;
  }

  std::vector<Mirror> mirrors_;
  std::optional<v1::StepManyRequest> last_request_;
  std::optional<v1::StepManyResponse> last_reply_;
};

// Names and meshes are few, so that each is used again soon after its deletion.
class CreatingActor : public CommandingActor {
 public:
  using CommandingActor::CommandingActor;

  void SetUp(const Calls& /*server*/) override {}

  void Recover(const Calls& server) override {
    for (auto& [name, founded] : sessions_) {
      if (name != deleting_) founded.mirror.CheckEpoch(server);
    }
    Retry(server);
    std::string listed;
    for (const v1::SessionInfo& info : server.List()) {
      if (info.name().starts_with(kPrefix)) listed += info.name() + " ";
    }
    std::string expected;
    for (auto& [name, founded] : sessions_) {
      expected += name + " ";
      founded.create(server);
      ++counts().repeats;
      founded.mirror.CheckMemory(server);
      founded.mirror.RequireTwinReaches(server.State(name));
    }
    RequireEqual("the list of sessions", listed, expected);
  }

  void Act(const Calls& server) override {
    const std::string name = AnyName();
    if (!sessions_.contains(name)) return Add(server, name);
    if (Below(3) == 0) return Delete(server, name);
    Mirror& mirror = sessions_.at(name).mirror;
    Apply(server, mirror, NewBatch(mirror, AnyCommand()));
  }

 private:
  static constexpr const char* kPrefix = "brief-";

  struct Founded {
    Mirror mirror;
    std::function<v1::SessionInfo(const Calls&)> create;
  };

  std::string AnyName() { return kPrefix + std::to_string(Below(5)); }

  void Add(const Calls& server, const std::string& name) {
    std::function create = [name, id = NewId(), variant = Below(8)](const Calls& to) {
      return Create(to, name, id, variant, true);
    };
    if (const std::string source = AnyName(); sessions_.contains(source)) {
      create = [request = Parse<v1::ForkSessionRequest>("paused: true source: '" + source + "' session: '" +
                                                        name + "' request_id: '" + NewId() +
                                                        "'")](const Calls& to) { return to.Fork(request); };
    }
    Make(server, [this, name, create](const Calls& to, bool) {
      const v1::SessionInfo info = create(to);
      create(reference());
      sessions_.emplace(name, Founded{{shared(), info}, create});
      ++counts().creations;
    });
  }

  void Delete(const Calls& server, const std::string& name) {
    deleting_ = name;
    Make(server, [this, name](const Calls& to, bool is_retry) {
      try {
        to.Delete(name);
      } catch (const NotFound&) {
        if (!is_retry) throw;
      }
      reference().Delete(name);
      sessions_.erase(name);
      deleting_.clear();
      ++counts().deletions;
    });
  }

  std::map<std::string, Founded> sessions_;
  std::string deleting_;
};

}  // namespace

std::unique_ptr<Actor> MakeLiveSessionActor(SharedState& shared, std::uint64_t seed) {
  return std::make_unique<LiveSessionActor>(shared, seed);
}

std::unique_ptr<Actor> MakeSteppingActor(SharedState& shared, std::uint64_t seed) {
  return std::make_unique<SteppingActor>(shared, seed);
}

std::unique_ptr<Actor> MakeCreatingActor(SharedState& shared, std::uint64_t seed) {
  return std::make_unique<CreatingActor>(shared, seed);
}

}  // namespace carom::crash
