// One subcommand for each command of the protocol, and apply for a batch of them.
#include <algorithm>
#include <array>

#include "clients/cli/change.h"
#include "clients/cpp/files/fields.h"

namespace carom::cli {
namespace {

using google::protobuf::Message;

constexpr const char* kTime = "Time";
constexpr const char* kParticles = "Particles";
constexpr const char* kWorld = "World";

// Refuses a command that was given nothing to do.
void Require(bool given, const std::string& what) {
  if (!given) throw UsageError("give " + what);
}

void AddMaterial(Subcommand& subcommand, Message& root, const std::string& prefix) {
  subcommand.Field("--restitution", root, prefix + "material.restitution",
                   "The share of the normal speed that a bounce returns", "E");
}

void AddLooks(Subcommand& subcommand, Message& root, const std::string& prefix) {
  AddMaterial(subcommand, root, prefix);
  subcommand.Field("--group", root, prefix + "group", "The group, for pairs and event filters", "GROUP");
  subcommand.Field("--color", root, prefix + "color", "Quote it, or the shell takes it for a comment",
                   "'#RRGGBB'");
}

void AddClockCommands(Subcommands& all) {
  AddChange(all, {"pause", kTime, "Stop a session's clock", "Example:\n  carom pause demo --at-tick 600"})
      .command.mutable_set_clock()
      ->set_paused(true);
  AddChange(all, {"resume", kTime, "Let a session tick in real time", "Example:\n  carom resume demo"})
      .command.mutable_set_clock()
      ->set_paused(false);
  Change& scale = AddChange(all, {"time-scale", kTime, "Run a session faster or slower than real time",
                                  "Example:\n  carom time-scale demo 0.25"});
  scale.subcommand->Field("FACTOR", *scale.command.mutable_set_clock(), "time_scale",
                          "Simulated seconds per real second");
  AddChange(all, {"reset", kTime, "Return a session to its scene, at tick 0", "Example:\n  carom reset demo"})
      .command.mutable_reset();
}

void AddSpawn(Subcommands& all) {
  Change& change =
      AddChange(all, {"spawn", kParticles, "Add a particle, or a seeded cloud of them", R"(Examples:
  carom spawn demo --position 0,2,0 --velocity -3,0,0 --radius 0.1
  carom spawn demo --count 1e4 --spread 2,2,2 --speed 5 --group sparks --lifetime 3)"});
  Subcommand& subcommand = *change.subcommand;
  v1::Spawn& spawn = *change.command.mutable_spawn();
  subcommand.Field("--position", spawn, "position", "In m");
  subcommand.Field("--velocity", spawn, "velocity", "In m/s");
  subcommand.Field("--spin", spawn, "spin", "In rad/s");
  subcommand.Field("--radius", spawn, "radius", "In m. Default: 0.05", "R");
  subcommand.Field("--mass", spawn, "mass", "In kg. Default: 1", "M");
  AddLooks(subcommand, spawn, "");
  subcommand.Field("--lifetime", spawn, "lifetime", "Remove it after this long", "SECONDS");
  subcommand.Field("--count", spawn, "count", "How many. Default: 1", "N");
  subcommand.Field("--spread", spawn, "spread", "Half-extents of the box that they fill");
  subcommand.Field("--speed", spawn, "speed", "Added to each velocity, in a random direction", "SPEED");
  subcommand.Field("--seed", spawn, "seed", "Default: derived from the scene's seed", "SEED");
}

void AddSpawnBatch(Subcommands& all) {
  Change& change = AddChange(all, {"spawn-batch", kParticles, "Add particles from the columns of a file",
                                   R"(Example, in which only the positions are required:
  carom spawn-batch demo - <<END
  positions: [[0, 1, 0], [0, 2, 0]]
  velocities: [[1, 0, 0], [-1, 0, 0]]
  radii: [0.1, 0.2]
  masses: [1, 8]
  shared: {group: heavy}
END)"});
  auto& path = change.subcommand->Keep<std::string>();
  change.subcommand->Text("FILE", path, "YAML or JSON, or - for standard input");
  change.prepare = [&] { change.file.emplace(path, *change.command.mutable_spawn_batch(), change.meshes); };
}

void AddRemove(Subcommands& all) {
  Change& change =
      AddChange(all, {"remove", kParticles, "Remove particles by id, by group or all", R"(Examples:
  carom remove demo 4 5 6
  carom remove demo --group sparks)"});
  v1::RemoveParticles& remove = *change.command.mutable_remove();
  change.subcommand->Field("ID", remove, "ids", "The particles");
  change.subcommand->Field("--group", remove, "group", "Every particle of this group", "GROUP");
  change.subcommand->Field("--all", remove, "all", "Every particle");
  change.prepare = [&] {
    const std::array ways = {!remove.ids().empty(), !remove.group().empty(), remove.all()};
    Require(std::ranges::count(ways, true) == 1, "one of: ids, --group or --all");
  };
}

void AddSetState(Subcommands& all) {
  Change& change = AddChange(all, {"set-state", kParticles, "Move a particle, or set its velocity or spin",
                                   "Example:\n  carom set-state demo 1 --position 0,3,0 --velocity 0,0,0"});
  v1::SetState& state = *change.command.mutable_set_state();
  change.subcommand->Field("ID", state, "id", "The particle");
  change.subcommand->Field("--position", state, "position", "In m");
  change.subcommand->Field("--velocity", state, "velocity", "In m/s");
  change.subcommand->Field("--spin", state, "spin", "In rad/s");
  change.prepare = [&] {
    Require(state.position_size() + state.velocity_size() + state.spin_size() > 0,
            "--position, --velocity or --spin");
  };
}

void AddImpulse(Subcommands& all) {
  Change& change = AddChange(all, {"impulse", kParticles, "Strike a particle through its centre",
                                   "Example:\n  carom impulse demo 1 -2,5,0"});
  change.subcommand->Field("ID", *change.command.mutable_impulse(), "id", "The particle");
  change.subcommand->Field("IMPULSE", *change.command.mutable_impulse(), "impulse", "X,Y,Z in N s");
}

void AddSet(Subcommands& all) {
  Change& change = AddChange(all, {"set", kWorld, "Set gravity, wind, drag or the stream's precision",
                                   "Example:\n  carom set demo --gravity 0,-1.62,0 --drag 0"});
  v1::SetParameters& parameters = *change.command.mutable_set_parameters();
  change.subcommand->Field("--gravity", parameters, "gravity", "In m/s^2");
  change.subcommand->Field("--wind", parameters, "wind", "The air's velocity, which acts through drag");
  change.subcommand->Field("--drag", parameters, "drag", "Per second", "DRAG");
  change.subcommand->Field("--precision", parameters, "precision", "How far a viewer's copy may be off",
                           "METRES");
  change.prepare = [&] {
    Require(parameters.ByteSizeLong() > 0, "--gravity, --wind, --drag or --precision");
  };
}

void AddSetPair(Subcommands& all) {
  Change& change =
      AddChange(all, {"set-pair", kWorld, "Choose what happens when two groups meet", R"(Examples:
  carom set-pair demo sparks floor absorb
  carom set-pair demo default bumpers bounce --restitution 1.5)"});
  Subcommand& subcommand = *change.subcommand;
  v1::Pair& pair = *change.command.mutable_set_parameters()->add_pairs();
  for (const char* name : {"GROUP", "OTHER"}) {
    subcommand.Field(name, pair, "groups", "A group of particles or colliders");
    subcommand.parameters.back().value_count = 1;
  }
  subcommand.Field("RESPONSE", pair, "response", "bounce, pass, stick or absorb");
  AddMaterial(subcommand, pair, "");
  subcommand.parameters.back().field_path = "pairs[0].material.restitution";
}

// A capsule or a cylinder.
void AddRoundShape(Subcommand& subcommand, v1::Collider& collider, const std::string& shape) {
  const auto store = [&collider, shape](const std::vector<std::string>& texts) {
    const auto& field = *files::FindField(*v1::Collider::descriptor(), shape);
    files::CheckOneOf(collider, field);
    Message& sizes = *v1::Collider::GetReflection()->MutableMessage(&collider, &field);
    files::StoreText(sizes, *files::FindField(*field.message_type(), "radius"), texts[0]);
    files::StoreText(sizes, *files::FindField(*field.message_type(), "half_height"), texts[1]);
  };
  subcommand.parameters.push_back(
      {"--" + shape, "R,H", "A " + shape + " along y, by its radius and half-height", 2, store});
}

// `root` holds the collider at `prefix`.
void AddColliderOptions(Change& change, Message& root, v1::Collider& collider, const std::string& prefix) {
  Subcommand& subcommand = *change.subcommand;
  subcommand.Field("--plane", root, prefix + "plane.normal", "A plane, by its normal");
  subcommand.Field("--box", root, prefix + "box.half_extents", "A box, by its half-extents");
  subcommand.Field("--sphere", root, prefix + "sphere.radius", "A sphere, by its radius", "R");
  AddRoundShape(subcommand, collider, "capsule");
  AddRoundShape(subcommand, collider, "cylinder");
  auto& mesh_path = subcommand.Keep<std::string>();
  subcommand.Text("--mesh", mesh_path, "An OBJ, STL, PLY, glTF or GLB file", "FILE");
  subcommand.Field("--mesh-hash", root, prefix + "mesh.hash", "A mesh that the server holds", "HASH");
  subcommand.Field("--hollow", root, prefix + "hollow", "Make the shape a thin shell, with room inside");
  subcommand.Field("--position", root, prefix + "position", "In m");
  subcommand.Field("--rotation", root, prefix + "rotation", "Degrees about the fixed x, then y, then z axis");
  subcommand.Field("--scale", root, prefix + "scale", "Meshes only");
  AddLooks(subcommand, root, prefix);
  subcommand.Field("--name", root, prefix + "name", "A name to use in place of its id", "NAME");
  const bool needs_shape = change.command.has_add_collider();
  change.prepare = [&change, &collider, &mesh_path, needs_shape] {
    if (!mesh_path.empty()) {
      Require(collider.shape_case() == v1::Collider::SHAPE_NOT_SET, "one shape only");
      collider.mutable_mesh()->set_hash(change.meshes.Load(mesh_path).hash);
    }
    Require(collider.shape_case() != v1::Collider::SHAPE_NOT_SET || !(needs_shape || collider.hollow()),
            "a shape: --plane, --box, --sphere, --capsule, --cylinder, --mesh or --mesh-hash");
    Require(collider.ByteSizeLong() > 0, "something to change, such as --position");
  };
}

void AddColliderRef(Subcommand& subcommand, v1::ColliderRef& reference) {
  const auto store = [&reference](const std::vector<std::string>& texts) {
    const bool is_id = texts[0].find_first_not_of("0123456789") == std::string::npos;
    files::StoreText(reference, *files::FindField(*v1::ColliderRef::descriptor(), is_id ? "id" : "name"),
                     texts[0]);
  };
  subcommand.parameters.push_back({"COLLIDER", "", "Its id or its name", 1, store});
}

void AddColliderCommands(Subcommands& all) {
  Change& add = AddChange(all, {"add-collider", kWorld, "Add a surface to bounce off", R"(Examples:
  carom add-collider demo --plane 0,1,0 --position 0,-2,0 --restitution 0.8 --name floor
  carom add-collider demo --box 5,5,5 --hollow
  carom add-collider demo --mesh ramp.obj --scale -2,1,1 --rotation 0,45,0)"});
  v1::Collider& added = *add.command.mutable_add_collider();
  AddColliderOptions(add, added, added, "");

  Change& change =
      AddChange(all, {"change-collider", kWorld, "Change a collider's shape, place or material",
                      R"(What is left out stays as it is. A new shape is solid unless --hollow comes with it.

Example:
  carom change-collider demo floor --rotation 0,0,10)"});
  v1::ChangeCollider& changed = *change.command.mutable_change_collider();
  AddColliderRef(*change.subcommand, *changed.mutable_collider());
  AddColliderOptions(change, changed, *changed.mutable_changes(), "changes.");

  Change& remove = AddChange(
      all, {"remove-collider", kWorld, "Remove a collider", "Example:\n  carom remove-collider demo floor"});
  AddColliderRef(*remove.subcommand, *remove.command.mutable_remove_collider());
}

void AddApply(Subcommands& all) {
  Change& change =
      AddChange(all, {"apply", kWorld, "Apply a file of commands, all of them or none", R"(Example:
  carom apply demo - <<END
  commands:
    - remove: {all: true}
    - add_collider: {name: bowl, mesh: {file: bowl.stl}}
    - spawn: {count: 100, position: [0, 3, 0], spread: [1, 1, 1]}
END)"});
  auto& path = change.subcommand->Keep<std::string>();
  change.subcommand->Text("FILE", path, "YAML or JSON, or - for standard input");
  change.prepare = [&] {
    // What the command line says overrides the file.
    const v1::ApplyRequest given = change.request;
    change.file.emplace(path, change.request, change.meshes);
    change.request.MergeFrom(given);
  };
}

}  // namespace

void AddChangeSubcommands(Subcommands& all) {
  AddClockCommands(all);
  AddSpawn(all);
  AddSpawnBatch(all);
  AddRemove(all);
  AddSetState(all);
  AddImpulse(all);
  AddSet(all);
  AddSetPair(all);
  AddColliderCommands(all);
  AddApply(all);
}

}  // namespace carom::cli
