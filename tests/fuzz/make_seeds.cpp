// Writes the first inputs of the fuzzers into FOLDER/TARGET, where the project's own files need converting.
#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "clients/cpp/files/mesh_file.h"
#include "clients/cpp/files/message_file.h"
#include "server/core/commands/plan_act.h"
#include "server/core/prediction/records.h"
#include "tests/fuzz/mesh_seeds.h"
#include "tests/fuzz/row.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/trial.h"

namespace carom::fuzz {
namespace {

using std::filesystem::path;

const path kRoot = CAROM_ROOT;

void Write(const path& file, std::string_view bytes) {
  create_directories(file.parent_path());
  Require((std::ofstream(file, std::ios::binary) << bytes << std::flush).good(), "a seed can be written");
}

template <typename Message>
Message Load(const path& file) {
  Message message;
  files::MeshFiles meshes;
  const files::MessageFile source(file, message, meshes);
  return message;
}

std::string Unhex(const nlohmann::json& text) { return boost::algorithm::unhex(text.get<std::string>()); }

// Each vector as a keyframe and then as the frame after it, and all of them as one stream.
void WriteFrames(const path& folder) {
  const auto vectors = nlohmann::json::parse(std::ifstream(kRoot / "proto/codec/test_vectors.json"));
  std::vector<std::string> chunks;
  for (const auto& frame : vectors.at("frames")) chunks.push_back(Unhex(frame.at("chunks").at(0)));
  for (const auto& refused : vectors.at("refused")) chunks.push_back(Unhex(refused.at("chunk")));
  Row stream;
  for (const std::string& chunk : chunks) {
    const Row pair{'\x80' + chunk, '\x03' + chunk};
    Write(folder / std::to_string(stream.size()), JoinRow(pair));
    stream.insert(stream.end(), pair.begin(), pair.end());
  }
  Write(folder / "stream", JoinRow(stream));
}

// Small enough for the quotas of a trial, and for many runs a second.
v1::Scene Shrink(v1::Scene scene) {
  constexpr int kMostColliders = 30;
  constexpr std::uint64_t kMostInCloud = 5;
  auto& colliders = *scene.mutable_colliders();
  while (colliders.size() > kMostColliders) colliders.RemoveLast();
  for (v1::Collider& collider : colliders) {
    if (collider.mesh().hash().empty()) continue;
    collider.clear_scale();
    collider.mutable_plane();
  }
  for (v1::Spawn& spawn : *scene.mutable_particles()) {
    if (spawn.count() > kMostInCloud) spawn.set_count(kMostInCloud);
  }
  return scene;
}

struct RecordList final : physics::ChangeListener {
  void OnChange(const physics::Change& change) override { prediction::AppendRecord(change, bytes); }
  void OnTick() override { prediction::AppendRecord(prediction::TickDone{}, bytes); }
  void OnSkip(physics::Tick ticks) override { prediction::AppendRecord(prediction::Skipped{ticks}, bytes); }

  std::string bytes;
};

// They have no checksum, which a changed seed would fail at once.
void WriteRecords(const path& file, v1::Scene scene, const v1::ApplyRequest& request) {
  // The fuzzer has no meshes to give.
  for (v1::Collider& collider : *scene.mutable_colliders()) {
    if (!collider.has_mesh()) continue;
    collider.clear_scale();
    collider.clear_triangle_forces();
    collider.mutable_plane();
  }
  v1::CreateSessionRequest creation;
  *creation.mutable_scene() = scene;
  SessionSource source{MakeScene(creation, SmallMemory())};
  Simulation simulation(source, SmallMemory());
  physics::World& world = simulation.world_to_publish();
  std::string first;
  AppendRecord(prediction::KeyframeOf(world, 1), first);
  if (!scene.seats().empty())
    AppendRecord(RightsOf(0, simulation.game(), simulation.catalog(), world.tick_rate()), first);
  const auto later = std::make_shared<RecordList>();
  world.SetListener(later);
  world.Step();
  try {
    simulation.BeginBatch(MakeBatch(request, SmallMemory()));
    std::ignore = simulation.ApplyRestOfBatch();
  } catch (const StatusError&) {
    return;  // It needs one of the meshes.
  }
  world.Step();
  Write(file, JoinRow({first, later->bytes}));
}

// As commands, as the snapshot that they lead to, and as a player's records. A refusal ends the program, so
// seeds cannot rot.
void WriteSession(const path& folder, const std::string& name, const v1::Scene& scene,
                  const v1::ApplyRequest& request) {
  Write(folder / "commands" / name, JoinRow({scene.SerializeAsString(), request.SerializeAsString()}));
  v1::CreateSessionRequest creation;
  *creation.mutable_scene() = scene;
  Trial trial({MakeScene(creation, SmallMemory())});
  trial.Run(request.at_tick());
  Require(trial.Apply(MakeBatch(request, SmallMemory())), "the seed " + name + " is accepted");
  trial.Run(1);
  Write(folder / "snapshots" / name, trial.Save());
  WriteRecords(folder / "records" / name, scene, request);
}

void WriteSessions(const path& folder) {
  v1::ApplyRequest request;
  request.set_at_tick(3);
  for (const auto& entry : std::filesystem::directory_iterator(kRoot / "examples")) {
    const path& file = entry.path();
    if (file.extension() != ".yaml") continue;
    // A script would miss what shrinking takes away. The playground has one.
    if (const auto scene = Load<v1::Scene>(file); !scene.has_script())
      WriteSession(folder, file.stem(), Shrink(scene), request);
  }
  const auto playground = Load<v1::Scene>(kRoot / "tests/fuzz/seeds/playground.yaml");
  const auto all = Load<v1::ApplyRequest>(kRoot / "tests/fuzz/seeds/commands.json");
  request.add_commands();
  for (int i = 0; i < all.commands_size(); ++i) {
    *request.mutable_commands(0) = all.commands(i);
    WriteSession(folder, "command-" + std::to_string(i), playground, request);
  }
  // By then the clay balls sleep, one on the other.
  v1::Scene still = playground;
  still.clear_emitters();
  still.mutable_rules()->DeleteSubrange(2, 1);
  request.set_at_tick(45);
  *request.mutable_commands(0) = all.commands(0);
  WriteSession(folder, "asleep", still, request);
}

void CollectWords(const google::protobuf::Descriptor& type, std::set<std::string>& words) {
  for (int i = 0; i < type.field_count(); ++i) {
    const auto& field = *type.field(i);
    words.insert(std::string(field.name()) + ": ");
    if (field.message_type() != nullptr) CollectWords(*field.message_type(), words);
  }
}

void WriteDictionary(const path& file, const auto& words) {
  std::string text;
  for (const std::string& word : words) text += '"' + word + "\"\n";
  Write(file, text);
}

void WriteSceneDictionary(const path& file) {
  std::set<std::string> words{"<<: *a", "&a ",    "*a",        "!!str ", "!!binary ", "---\\x0a",
                              "? ",     "|\\x0a", ".inf",      ".nan",   "null",      "true",
                              "1e308",  "0x10",   "[0, 1, 0]", "{}",     "\\\\u00e9"};
  CollectWords(*v1::Scene::descriptor(), words);
  WriteDictionary(file, words);
}

// A refusal ends the program, so seeds cannot rot. beside.gltf needs the fuzzer's own folder.
void WriteMeshes(const path& folder) {
  for (const auto& [name, bytes] : MeshSeeds(kRoot / "tests/files/samples")) {
    Write(folder / "meshes" / name, bytes);
    if (name != "beside.gltf") std::ignore = files::ReadMeshFile(folder / "meshes" / name);
  }
  WriteDictionary(folder / "meshes.dict", MeshWords());
}

}  // namespace
}  // namespace carom::fuzz

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: make_seeds FOLDER");
  const std::filesystem::path folder = arguments[1];
  carom::fuzz::WriteFrames(folder / "frames");
  carom::fuzz::WriteMeshes(folder);
  carom::fuzz::WriteSessions(folder);
  carom::fuzz::WriteSceneDictionary(folder / "scenes.dict");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
