// The commands that add, remove and strike particles, and those for emitters.
#include <algorithm>
#include <array>

#include "clients/cli/commands/change.h"

namespace carom::cli {
namespace {

constexpr const char* kParticles = "Particles";

// `root` holds a Spawn at `prefix`. Its count and speed are left to the caller, as their meanings differ.
void AddParticleOptions(Subcommand& subcommand, google::protobuf::Message& root, const std::string& prefix) {
  subcommand.Field("--position", root, prefix + "position", "In m");
  subcommand.Field("--velocity", root, prefix + "velocity", "In m/s");
  subcommand.Field("--spin", root, prefix + "spin", "In rad/s");
  subcommand.Field("--radius", root, prefix + "radius", "In m. Default: 0.05", "R");
  subcommand.Field("--mass", root, prefix + "mass", "In kg. Default: 1", "M");
  AddAppearance(subcommand, root, prefix);
  subcommand.Field("--lifetime", root, prefix + "lifetime", "Remove each after this long", "SECONDS");
  subcommand.Field("--spread", root, prefix + "spread", "Half-extents of the box that they start in");
  subcommand.Field("--seed", root, prefix + "seed", "Default: derived from the scene's seed", "SEED");
}

void AddSpawn(Subcommands& all) {
  Change& change =
      AddChange(all, {"spawn", kParticles, "Add a particle, or a seeded cloud of them", R"(Examples:
  carom spawn demo --position 0,2,0 --velocity -3,0,0 --radius 0.1
  carom spawn demo --position 0,1,0 --spin 0,0,40 --friction 0.5 --restitution 0.7
  carom spawn demo --count 1e4 --spread 2,2,2 --speed 5 --group sparks --lifetime 3)"});
  Subcommand& subcommand = *change.subcommand;
  v1::Spawn& spawn = *change.command.mutable_spawn();
  AddParticleOptions(subcommand, spawn, "");
  subcommand.Field("--count", spawn, "count", "How many. Default: 1", "N");
  subcommand.Field("--speed", spawn, "speed", "Added to each velocity, in a random direction", "SPEED");
}

void AddSpawnBatch(Subcommands& all) {
  Change& change = AddChange(all, {"spawn-batch", kParticles, "Add particles from the columns of a file",
                                   R"(Example, in which only the positions are required:
  carom spawn-batch demo - <<END
  positions: [[0, 1, 0], [0, 2, 0]]
  velocities: [[1, 0, 0], [-1, 0, 0]]
  radii: [0.1, 0.2]
  masses: [1, 8]
  spins: [[0, 0, 9], [0, 0, -9]]
  group_names: [light, heavy]
  groups: [0, 1]
  shared: {material: {friction: 0.3}}
END)"});
  auto& path = change.subcommand->MakeState<std::string>();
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

void AddChangeParticle(Subcommands& all) {
  Change& change = AddChange(
      all, {"change-particle", kParticles, "Change a particle's radius, mass, material, group or colour",
            R"(It keeps its id, its motion and what is left out, but a material is replaced as a whole.

Example:
  carom change-particle demo 1 --radius 0.2 --color '#ff8800')"});
  Subcommand& subcommand = *change.subcommand;
  v1::ChangeParticle& changed = *change.command.mutable_change_particle();
  subcommand.Field("ID", changed, "id", "The particle");
  subcommand.Field("--radius", changed, "radius", "In m", "R");
  subcommand.Field("--mass", changed, "mass", "In kg", "M");
  AddAppearance(subcommand, changed, "");
  change.prepare = [&] {
    Require(changed.has_radius() || changed.has_mass() || changed.has_material() ||
                !changed.group().empty() || !changed.color().empty(),
            "something to change, such as --radius");
  };
}

void AddImpulse(Subcommands& all) {
  Change& change = AddChange(all, {"impulse", kParticles, "Strike a particle, through its centre or off it",
                                   R"(Examples, of which the second gives backspin:
  carom impulse demo 1 -2,5,0
  carom impulse demo 1 0.5,0,0 --offset 0,-0.014,0)"});
  v1::ApplyImpulse& impulse = *change.command.mutable_impulse();
  change.subcommand->Field("ID", impulse, "id", "The particle");
  change.subcommand->Field("IMPULSE", impulse, "impulse", "X,Y,Z in N s");
  change.subcommand->Field("--offset", impulse, "offset", "From the centre to where it acts, in m");
}

void AddEmitterCommands(Subcommands& all) {
  Change& add = AddChange(all, {"add-emitter", kParticles, "Spawn particles at a steady rate", R"(Example:
  carom add-emitter demo --name fountain --position 0,1,0 --rate 30 --speed 8 --cone 10 --lifetime 5)"});
  Subcommand& subcommand = *add.subcommand;
  v1::Emitter& emitter = *add.command.mutable_add_emitter();
  subcommand.Field("--name", emitter, "name", "A name to use in place of its id", "NAME");
  subcommand.Field("--rate", emitter, "rate", "Particles a second. Default: 10", "RATE");
  subcommand.Field("--count", emitter, "particle.count", "Stop after this many. Default: never", "N");
  subcommand.Field("--speed", emitter, "particle.speed",
                   "Added to each velocity, in a direction within the cone", "SPEED");
  subcommand.Field("--direction", emitter, "direction", "The cone's axis. Default: 0,1,0");
  subcommand.Field("--cone", emitter, "cone", "From the axis to the rim: 0 to 180. Default: 0", "DEGREES");
  AddParticleOptions(subcommand, emitter, "particle.");

  Change& remove = AddChange(all, {"remove-emitter", kParticles, "Remove an emitter, and leave its particles",
                                   "Example:\n  carom remove-emitter demo fountain"});
  AddReference(*remove.subcommand, "EMITTER", *remove.command.mutable_remove_emitter());
}

}  // namespace

void AddParticleCommands(Subcommands& all) {
  AddSpawn(all);
  AddSpawnBatch(all);
  AddRemove(all);
  AddSetState(all);
  AddChangeParticle(all);
  AddImpulse(all);
  AddEmitterCommands(all);
}

}  // namespace carom::cli
