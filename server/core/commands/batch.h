// Commands that have passed the checks at the edge, and apply whole or not at all.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "carom/v1/sessions.pb.h"
#include "server/core/commands/game.h"
#include "server/core/commands/memory_pools.h"
#include "server/core/validation/checker.h"

namespace carom {

struct SessionSource;

// Tells a retry from a different request that reuses an id.
struct RequestKey {
  std::string id;  // Empty if the request has none.
  std::uint64_t fingerprint = 0;
};

// Throws a StatusError at a bad id.
[[nodiscard]] RequestKey KeyOf(const std::string& request_id, const google::protobuf::Message& request);

using Commands = google::protobuf::RepeatedPtrField<v1::Command>;

struct Batch {
  // Stands at the message within command `index`, by the path that the client knows it under.
  [[nodiscard]] Checker CheckerFor(int index) const;

  MemoryReservation reservation;
  // Every mesh in them is named by its hash.
  Commands commands;
  RequestKey key;
  std::optional<std::uint64_t> at_tick;
  // Set in a scene, whose commands are its parameters, then its colliders, emitters and particles.
  struct SceneLayout {
    int colliders = 0;
    int emitters = 0;
  };
  std::optional<SceneLayout> scene_layout;
  // No client has seen its list of commands, so errors do not speak of one.
  bool is_server_made = false;
  // Set in a script's batch: the line that gave each command.
  std::vector<int> script_lines;
  // The batch adds or rescales a mesh, and the shapes for that have not been looked up yet.
  bool needs_shapes = false;
  // Held so that they are still there when the batch is applied.
  std::vector<MeshPtr> meshes;
  std::vector<geometry::ShapePtr> shapes;
  // Set if its one command is a reset to a snapshot.
  std::shared_ptr<const SessionSource> snapshot;
};

using BatchPtr = std::shared_ptr<Batch>;

// What a session starts from, and returns to on a reset.
struct Scene {
  double tick_rate = 0;
  std::uint64_t seed = 0;
  std::optional<v1::Camera> camera;
  BatchPtr batch;
  std::shared_ptr<const Game> game;
  Entries labels;
  // The same in sessions that are related by forks. Zero until a session has been made of the scene.
  std::uint64_t family = 0;
  // Those that its looks name, each once.
  std::vector<AssetPtr> assets;
};

// MakeBatch and MakeScene throw a StatusError at a bad request, and move its meshes into the library.
[[nodiscard]] BatchPtr MakeBatch(v1::ApplyRequest request, MemoryPools& memory);
[[nodiscard]] Scene MakeScene(v1::CreateSessionRequest request, MemoryPools& memory);

// For the commands that a session makes of its rules and its players' inputs. They must be valid.
[[nodiscard]] BatchPtr MakeServerBatch(Commands commands, MemoryBudget& budget);
[[nodiscard]] BatchPtr MakeServerBatch(v1::Command command, MemoryBudget& budget);
[[nodiscard]] BatchPtr MakeResetBatch(const v1::Reset& reset, MemoryBudget& budget);
// For the valid commands of a run of a script, each with its line. Throws a StatusError at an unknown mesh.
[[nodiscard]] BatchPtr MakeScriptBatch(Commands commands, std::vector<int> lines, MemoryPools& memory);
// For commands that were accepted once. They are not checked again, so a stricter release loses none.
[[nodiscard]] BatchPtr RemakeBatch(Commands commands, MemoryPools& memory);

// What MakeScene was given, with every mesh named by its hash.
[[nodiscard]] v1::Scene DescribeScene(const Scene& scene);
// For another session, and so without the key. Throws a StatusError if the copy does not fit.
[[nodiscard]] BatchPtr CopyBatch(const Batch& batch, MemoryBudget& budget);

}  // namespace carom
