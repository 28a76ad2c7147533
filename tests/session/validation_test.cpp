#include <fmt/format.h>

#include <functional>
#include <limits>

#include "server/core/validation/limits.h"
#include "tests/session/hosted.h"
#include "tests/support/from_text.h"

namespace carom::server {
namespace {

using google::protobuf::FieldDescriptor;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Validation = Hosted;

struct Case {
  std::string input;
  std::string message;  // How it starts.
  Code code = Code::kInvalidArgument;
};

TEST_F(Validation, BadScenesAreRefusedByPathAndLeaveNoSession) {
  const std::vector<Case> cases{
      {"tick_rate: 0", "tick_rate: 0 is outside the range 1 to 10000"},
      {"gravity: [0, -1]", "gravity: needs 3 numbers, [x, y, z], but has 2"},
      {"gravity: [0, nan, 0]", "gravity: y = nan is outside the range -1e+06 to 1e+06"},
      {"wind: [9e5, 9e5, 0]", "wind: its length 1272792"},
      {"drag: -1", "drag: -1 is outside the range 0 to 10000"},
      {"precision: 0", "precision: 0 is outside the range 1e-06 to 1000"},
      {"camera { target: [1] }", "camera.target: needs 3"},
      {"particles { radius: -1 }", "particles[0].radius: -1 is outside the range 1e-06 to 1e+06"},
      {"colliders { plane {} } particles {} particles { mass: 0 }", "particles[1].mass: 0 is outside"},
      {"particles { count: 4000000000 }",
       "particles[0].count: 4000000000 is outside the range 0 to 10000000"},
      {"particles { count: 6000000 } particles { count: 6000000 }",
       "particles[1].count: the session would have more than its limit of 10000000 particles",
       Code::kResourceExhausted},
      {"particles { spread: [1, -1, 1] }", "particles[0].spread: y = -1"},
      {"particles { position: [9e6, 0, 0] spread: [9e6, 0, 0] }", "particles[0].spread: with the position"},
      {"particles { velocity: [9e5, 0, 0] speed: 9e5 }", "particles[0].speed: with the velocity"},
      {"particles { lifetime: -1 }", "particles[0].lifetime: -1"},
      {"particles { color: 'blue' }", R"(particles[0].color: "blue" is not a colour)"},
      {"particles { color: '#-12345' }", "particles[0].color:"},
      {R"(particles { group: 'a\033[2J' })", R"(particles[0].group: "a\x1b[2J" has a control character)"},
      {R"(particles { group: 'a\302\233' })", "particles[0].group:"},
      {"particles { group: '" + std::string(65, 'g') + "' }", "particles[0].group:"},
      {"particles { material { restitution: -0.5 } }", "particles[0].material.restitution: -0.5"},
      {"particles { material { friction: -0.2 } }", "particles[0].material.friction: -0.2 is outside"},
      {"air { density: -1 }", "air.density: -1 is outside"},
      {"max_speed: -1", "max_speed: -1 is outside"},
      {"plane_lock: [0, inf, 0]", "plane_lock: y = inf is not a finite number"},
      {"attractors {} attractors { radius: 0 }", "attractors[1].radius: 0 is outside"},
      {"wind_regions { half_extents: [1, -1, 1] }", "wind_regions[0].half_extents: y = -1"},
      {"colliders { box {} absorb: true }", "colliders[0].absorb: needs a sensor"},
      {"colliders { box {} angular_velocity: [2000, 0, 0] }", "colliders[0].angular_velocity: x = 2000"},
      {"colliders { box {} } emitters {} emitters { cone: 200 }", "emitters[1].cone: 200 is outside"},
      {"emitters { direction: [0, 0, 0] }", "emitters[0].direction: must not be [0, 0, 0]"},
      {"emitters { particle { mass: 0 } }", "emitters[0].particle.mass: 0 is outside"},
      {"emitters {} particles { mass: 0 }", "particles[0].mass: 0 is outside"},
      {"emitters { name: 'a' } emitters { name: 'a' }", "emitters[1].name: another emitter",
       Code::kAlreadyExists},
      {"colliders { name: 'a' }", "colliders[0]: needs a shape"},
      {"colliders { plane { normal: [0, 0, 0] } }", "colliders[0].plane.normal: must not be"},
      {"colliders { plane { normal: [0, inf, 0] } }", "colliders[0].plane.normal: y = inf is not a finite"},
      {"colliders { box { half_extents: [1, 0, 1] } }", "colliders[0].box.half_extents: y = 0"},
      {"colliders { sphere { radius: 0 } }", "colliders[0].sphere.radius: 0"},
      {"colliders { capsule { half_height: -1 } }", "colliders[0].capsule.half_height: -1"},
      {"colliders { box {} scale: [2, 2, 2] }", "colliders[0].scale: only a mesh"},
      {"colliders { " + kTriangle + " scale: [1, 0, 1] }", "colliders[0].scale: 0 is closer to zero"},
      {"colliders { " + kTriangle + " scale: [1e8, 1, 1] }", "colliders[0].mesh: once scaled"},
      {"colliders { mesh {} }", "colliders[0].mesh.vertices: is empty"},
      {"colliders { mesh { vertices: [0, 0, 0] triangles: [0, 0] } }",
       "colliders[0].mesh.triangles: has 2 numbers, not a multiple of 3"},
      {"colliders { mesh { vertices: [0, 0, 0, 1, 1, 1] triangles: [0, 1, 2] } }",
       "colliders[0].mesh.triangles: in triangle 0, the index 2 is outside the range 0 to 1"},
      {"colliders { mesh { file: 'a.obj' } }", "colliders[0].mesh.file: the server opens no files"},
      {"colliders { mesh { hash: 'ab' vertices: [0, 0, 0] } }", "colliders[0].mesh: needs either"},
      {"colliders { mesh { hash: 'ab' } }", "colliders[0].mesh.hash: the server holds no mesh",
       Code::kNotFound},
      {"colliders { name: 'a' box {} } colliders { name: 'a' box {} }",
       R"(colliders[1].name: another collider is named "a")", Code::kAlreadyExists},
      {"pairs { groups: 'a' }", "pairs[0].groups: needs 2 names, but has 1"},
      {"pairs { groups: ['a', 'b'] response: 9 }", "pairs[0].response: 9 is none of"},
  };
  for (const Case& bad : cases) EXPECT_THAT(Create(bad.input), Refused(bad.code, bad.message)) << bad.input;
  EXPECT_THAT(host.monitor.SessionInfos(), IsEmpty());
}

TEST_F(Validation, BadCommandsAreRefusedByPathAndChangeNothing) {
  const std::vector<Case> cases{
      {"", ": is empty"},
      {"spawn_batch { positions: [0, 0] }", ".spawn_batch.positions: has 2 numbers"},
      {"spawn_batch { positions: [0, 0, 0] radii: [1, 1] }", ".spawn_batch.radii: has 2 numbers"},
      {"spawn_batch { velocities: [0, 0, 0] }", ".spawn_batch.velocities: has 3 numbers"},
      {"spawn_batch { positions: [0, 0, 0] velocities: [9e5, 9e5, 0] }",
       ".spawn_batch.velocities[0]: the speed"},
      {"spawn_batch { positions: [0, 0, 0] shared { count: 2 } }", ".spawn_batch.shared: must leave out"},
      {"remove {}", ".remove: needs exactly one"},
      {"remove { ids: 1 all: true }", ".remove: needs exactly one"},
      {"remove { ids: [1, 1] }", ".remove.ids: there is no particle 1", Code::kNotFound},
      {"set_state { id: 0 }", ".set_state.id: there is no particle 0", Code::kNotFound},
      {"impulse { id: 3 }", ".impulse.id: there is no particle 3", Code::kNotFound},
      {"change_collider { changes {} }", ".change_collider.collider: needs a collider's id or name"},
      {"change_collider { collider { id: 1 } changes { hollow: true } }", ".change_collider.changes.hollow:"},
      {"change_collider { collider { id: 1 } changes { scale: [2, 2, 2] } }",
       ".change_collider.changes.scale:"},
      {"remove_collider { id: 2 }", ".remove_collider.id: there is no collider 2", Code::kNotFound},
      {"remove_collider { name: 'x' }", ".remove_collider.name: there is no collider", Code::kNotFound},
      {"add_collider { name: 'room' box {} }", ".add_collider.name:", Code::kAlreadyExists},
      {"set_clock { time_scale: 0 }", ".set_clock.time_scale: 0 is outside the range 0.001 to 1000"},
  };
  Create(kRally).last();
  const std::string before = State().DebugString() + Describe().setting().DebugString();
  for (const Case& bad : cases) {
    EXPECT_THAT(Apply("commands { spawn { group: 'new' } } commands { " + bad.input + " }"),
                Refused(bad.code, "commands[1]" + bad.message));
  }
  EXPECT_EQ(State().DebugString() + Describe().setting().DebugString(), before);
}

// Calls `visit` with each double in `message`, at any depth, replaced by `value` in turn.
void ReplaceEachNumber(google::protobuf::Message& message, double value,
                       const std::function<void(const FieldDescriptor&)>& visit) {
  const auto& access = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const bool is_number = field->type() == FieldDescriptor::TYPE_DOUBLE;
    if (field->is_repeated()) {
      for (int j = 0; j < access.FieldSize(message, field); ++j) {
        if (field->message_type())
          ReplaceEachNumber(*access.MutableRepeatedMessage(&message, field, j), value, visit);
        if (!is_number) continue;
        const double old = access.GetRepeatedDouble(message, field, j);
        access.SetRepeatedDouble(&message, field, j, value);
        visit(*field);
        access.SetRepeatedDouble(&message, field, j, old);
      }
    } else if (is_number) {
      const bool was_set = access.HasField(message, field);
      const double old = access.GetDouble(message, field);
      access.SetDouble(&message, field, value);
      visit(*field);
      was_set ? access.SetDouble(&message, field, old) : access.ClearField(&message, field);
    } else if (field->message_type() && access.HasField(message, field)) {
      ReplaceEachNumber(*access.MutableMessage(&message, field), value, visit);
    }
  }
}

TEST_F(Validation, NoNumberOfAnyCommandMayBeNanOrInfinite) {
  const std::string state = "position: [0, 0, 0] velocity: [0, 0, 0] spin: [0, 0, 0]";
  const std::string pose = "position: [0, 0, 0] rotation: [0, 0, 0] scale: [1, 1, 1] material {}";
  auto request = FromText<v1::ApplyRequest>(fmt::format(R"(
      commands {{ spawn {{ {0} spread: [0, 0, 0] material {{}} }} }}
      commands {{ spawn_batch {{ positions: [0, 0, 0] velocities: [0, 0, 0] radii: 1 masses: 1 }} }}
      commands {{ set_state {{ id: 1 {0} }} }}
      commands {{ impulse {{ id: 1 impulse: [0, 0, 0] }} }}
      commands {{ set_parameters {{ gravity: [0, 0, 0] wind: [0, 0, 0] pairs {{ groups: ['a', 'b'] material {{}} }} }} }}
      commands {{ add_collider {{ plane {{ normal: [0, 1, 0] }} {1} }} }}
      commands {{ add_collider {{ box {{ half_extents: [1, 1, 1] }} }} }}
      commands {{ add_collider {{ sphere {{}} }} }}
      commands {{ add_collider {{ capsule {{}} }} }}
      commands {{ add_collider {{ cylinder {{}} }} }}
      commands {{ change_collider {{ collider {{ id: 1 }} changes {{ {2} {1} }} }} }}
      commands {{ set_clock {{}} }})",
                                                        state, pose, kTriangle));
  Create("").last();
  int tried = 0;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity}) {
    ReplaceEachNumber(request, bad, [&](const FieldDescriptor& field) {
      const Status status = Apply(ToText(request)).status;
      EXPECT_EQ(status.code, Code::kInvalidArgument) << field.full_name();
      EXPECT_THAT(status.message, HasSubstr("." + std::string(field.name()))) << field.full_name();
      ++tried;
    });
  }
  EXPECT_GT(tried, 3 * 90);
  EXPECT_EQ(Apply(ToText(request)).last().results_size(), request.commands_size());
}

TEST_F(Validation, ValuesAtTheLimitsRun) {
  Create(R"(tick_rate: 1 gravity: [0, -1e6, 0] wind: [1e6, 0, 0] drag: 1e4 precision: 1e-6
            colliders { plane { normal: [0, 1e-300, 0] } rotation: [1e6, -1e6, 0] material { restitution: 100 } }
            colliders { plane { normal: [1e308, 1e308, 0] } position: [-1e7, -1e7, -1e7] }
            particles { position: [1e7, 1e7, 1e7] velocity: [1e6, 0, 0] radius: 1e6 mass: 1e30 }
            particles { radius: 1e-6 mass: 1e-30 lifetime: 1e9 spin: [1e9, 0, 0] }
            particles { count: 0 })")
      .last();
  Apply("commands { impulse { id: 2 impulse: [0, 1e36, 0] } }").last();
  EXPECT_EQ(State().particles(1).velocity(1), 1e6);
  EXPECT_EQ(Step(2, "events {}").last().tick(), 2);
}

TEST_F(Validation, RequestFieldsAreChecked) {
  for (const std::string& name : {std::string(), std::string("a b"), std::string("../x"), std::string("-x"),
                                  std::string(kMaxNameBytes + 1, 'a')}) {
    EXPECT_THAT(Create("", name), Refused(Code::kInvalidArgument, "session: ")) << name;
  }
  EXPECT_THAT(Step(1), Refused(Code::kNotFound, R"(session: there is no session named "s")"));
  Create("").last();
  EXPECT_THAT(Create(""), Refused(Code::kAlreadyExists, R"(session: "s" exists already)"));
  EXPECT_THAT(Step(kMaxStepTicks + 1), Refused(Code::kInvalidArgument, "ticks: "));
  EXPECT_THAT(Step(1, "events { min_impulse: nan }"),
              Refused(Code::kInvalidArgument, "events.min_impulse: "));
  EXPECT_THAT(Apply("request_id: '" + std::string(kMaxRequestIdBytes + 1, 'r') + "'"),
              Refused(Code::kInvalidArgument, "request_id: "));
  EXPECT_THAT(Drain<v1::Frame>(*Start(&StreamsHandler::Follow, "session: 's' max_events: 10001")),
              Refused(Code::kInvalidArgument, "max_events: "));
  EXPECT_THAT(Drain<v1::WatchResponse>(*Start(&StreamsHandler::Watch, "session: 's' max_rate: -1")),
              Refused(Code::kInvalidArgument, "max_rate: "));
}

}  // namespace
}  // namespace carom::server
