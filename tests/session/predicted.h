// A simulation and one player's Predictor, joined by a link that takes whole ticks, on a clock of the test's.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/broadcast/exact_feed.h"
#include "server/core/prediction/predictor.h"
#include "tests/core/simulation/scripted.h"

namespace carom::server {

// The player has the first seat.
class Predicted : public Scripted {
 protected:
  static constexpr physics::Tick kDelay = 5;  // Each way.

  void Open(const std::string& scene, const std::string& script = "function on_start() end") {
    Load(script, scene);
    feed.emplace(*simulation, memory.streams);
    reader.Ask(predictor.OpenStream());
  }

  // The input is in time for the tick at which it arrives, unless it is `late`.
  void Send(const std::string& intent, physics::Tick late = 0) {
    const auto message = FromText<v1::Intent>(intent);
    unacknowledged.push_back({++sequence, tick() + kDelay, ToIntent(message).value()});
    arriving.push_back({sequence, tick() + kDelay + late, message});
  }

  // One tick of the server, and then one picture, halfway between two ticks.
  void Advance() {
    for (; !arriving.empty() && arriving.front().tick <= tick(); arriving.pop_front()) {
      v1::ApplyRequest request;
      v1::Act& act = *request.add_commands()->mutable_act();
      act.set_seat(simulation->game().seats()[0].name());
      *act.mutable_intent() = arriving.front().intent;
      refusals += Apply(request).empty() ? 0 : 1;
      settled = arriving.front().sequence;
    }
    Run(1);
    now += 1.0 / 60;
    prediction::Timeline::Sample(simulation->world(), truth[tick()]);
    frames.push_back(feed->Read(reader, 0, settled, After(TimePoint(), Seconds(now))));
    for (; frames.size() > kDelay && !is_stalled; frames.pop_front()) {
      bytes += frames.front().size();
      predictor.Receive(frames.front());
    }
    while (fetches_meshes && !predictor.missing_meshes().empty()) {
      const std::string hash = *predictor.missing_meshes().begin();
      const MeshPtr mesh = memory.meshes.Get(hash, Checker());
      predictor.AddMesh(hash, {mesh->vertices().begin(), mesh->vertices().end()},
                        {mesh->triangles().begin(), mesh->triangles().end()});
    }
    if (const auto request = predictor.TakeRequest()) reader.Ask(*request);
    Draw();
  }
  // Returns the largest correction.
  double Advance(int ticks) {
    double largest = 0;
    for (; ticks > 0; --ticks) {
      Advance();
      largest = std::max(largest, predictor.figures().correction);
    }
    return largest;
  }
  void Draw() {
    predictor.Expect(unacknowledged);
    const double behind = static_cast<double>(tick()) - static_cast<double>(frames.size()) - 1.5;
    is_shown = predictor.Display({now, std::max(behind, 0.0), ahead(), 60}, picture);
  }

  [[nodiscard]] physics::Tick tick() const { return simulation->world().tick(); }
  [[nodiscard]] double ahead() const { return static_cast<double>(tick() + kDelay) - 0.5; }

  // Guesses at two ticks past the next input's, and waits for the server to get there. Returns whether the
  // two agree, but for the rounding of a picture.
  [[nodiscard]] bool GuessesExactly() {
    const physics::Tick goal = tick() + kDelay + 2;
    prediction::Picture guess;
    predictor.Expect(unacknowledged);
    if (!predictor.Sample(static_cast<double>(goal), guess)) return false;
    while (tick() < goal) Advance();
    const auto is_same_ball = [](const prediction::ShownBall& a, const prediction::ShownBall& b) {
      return a.id == b.id && glm::distance(a.state.position, b.state.position) < 1e-13 &&
             glm::distance(a.state.spin, b.state.spin) < 1e-11;
    };
    const auto is_same_collider = [](const prediction::ShownCollider& a, const prediction::ShownCollider& b) {
      return glm::distance(a.pose.position(), b.pose.position()) < 1e-13 &&
             glm::length(a.pose.TurnTo(b.pose)) < 1e-13;
    };
    return std::ranges::equal(guess.balls, truth[goal].balls, is_same_ball) &&
           std::ranges::equal(guess.colliders, truth[goal].colliders, is_same_collider);
  }

  struct Arriving {
    std::uint64_t sequence;
    physics::Tick tick;
    v1::Intent intent;
  };

  std::optional<ExactFeed> feed;
  ExactFeed::Reader reader;
  std::map<physics::Tick, prediction::Picture> truth;
  std::deque<std::string> frames;
  std::deque<Arriving> arriving;
  std::uint64_t sequence = 0;
  std::uint64_t settled = 0;
  int refusals = 0;
  std::size_t bytes = 0;
  bool is_stalled = false;
  bool fetches_meshes = true;

  double now = 1000;
  double seconds_per_look = 0;  // What each look at the clock costs: a slow device.
  prediction::Predictor predictor{[this] { return now += seconds_per_look; }};
  // Acks never come, as in a stored session whose disk is slow.
  std::vector<prediction::Input> unacknowledged;
  prediction::Picture picture;
  bool is_shown = false;
};

}  // namespace carom::server
