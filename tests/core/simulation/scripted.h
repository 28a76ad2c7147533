// A simulation with a script, on the core alone.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "server/core/simulation/tick_pipeline.h"
#include "server/core/snapshot/reader.h"
#include "server/core/snapshot/writer.h"
#include "tests/support/from_text.h"

namespace carom {

class Scripted : public ::testing::Test {
 protected:
  // The ball meets a wall every 0.95 s, from 0.475 s on.
  static constexpr const char* kRoom = R"(
    colliders { name: 'room' box { half_extents: [1, 1, 1] } hollow: true group: 'walls' }
    particles { velocity: [2, 0, 0] group: 'ball' })";

  // Throws a StatusError.
  void Load(const std::string& source, const std::string& scene = kRoom) {
    auto request = FromText<v1::CreateSessionRequest>("scene { " + scene + " }");
    request.mutable_scene()->mutable_script()->set_source(source);
    SessionSource made{MakeScene(std::move(request), memory)};
    simulation.reset();
    simulation.emplace(made, memory);
  }
  // What a script that is only this on_start prints, or else why it is refused.
  std::string Start(const std::string& body, const std::string& scene = kRoom) {
    return Try("function on_start() " + body + " end", scene);
  }
  std::string Try(const std::string& source, const std::string& scene = kRoom) try {
    Load(source, scene);
    return Printed();
  } catch (const StatusError& refusal) {
    return refusal.what();
  }
  // Returns why it is refused, or nothing.
  std::string Apply(const v1::ApplyRequest& request) try {
    simulation->BeginBatch(MakeBatch(request, memory));
    std::ignore = simulation->ApplyRestOfBatch();
    while (simulation->is_script_behind() && simulation->BeginScriptBatch())
      std::ignore = simulation->ApplyRestOfBatch();
    return {};
  } catch (const StatusError& refusal) {
    return refusal.what();
  }
  std::string Apply(const std::string& command) {
    return Apply(FromText<v1::ApplyRequest>("commands { " + command + " }"));
  }
  std::string Replace(const std::string& source) {
    v1::ApplyRequest request;
    request.add_commands()->mutable_set_script()->set_source(source);
    return Apply(request);
  }
  void Run(int ticks) {
    TickListener nobody;
    for (int i = 0; i < ticks; ++i) {
      TickPipeline tick(*simulation, nobody);
      while (!tick.Continue([] { return true; })) {
      }
    }
  }
  // The lines since the last call, joined by semicolons.
  std::string Printed() {
    std::string all;
    for (const std::string& line : simulation->TakePrinted()) all += (all.empty() ? "" : "; ") + line;
    return all;
  }
  const std::string& Failure() const { return simulation->catalog().script.state().failure(); }
  std::string Save() {
    const auto copy = std::make_shared<const SessionSource>(simulation->Copy(memory.transit));
    std::string file;
    for (const ChunkRun& run : WriteSnapshot(copy, MeshesOf(*copy, memory.meshes), memory.transit)) {
      for (std::size_t i = 0; i < run.count; ++i) file += run.build(i);
    }
    return file;
  }
  void Restore(const std::string& file) {
    SnapshotReader reader(memory);
    reader.Append(file);
    SessionSource source = std::move(reader).Finish();
    simulation.emplace(source, memory);
  }

  MemoryPools memory;
  std::optional<Simulation> simulation;
};

}  // namespace carom
