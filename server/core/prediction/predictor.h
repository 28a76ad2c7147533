// Client-side prediction with the server's own physics. The C++ library and the web one both use this.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/core/prediction/shape_store.h"
#include "server/core/prediction/smoother.h"
#include "server/core/prediction/strike_preview.h"
#include "server/core/prediction/work_budget.h"

namespace carom::prediction {

// The two ticks between which a player's picture can be, at one moment.
struct DisplayClocks {
  double now = 0;               // Seconds, on any steady clock.
  double behind = 0;            // What a spectator is shown.
  double ahead = 0;             // From this tick on, an input made now can take effect.
  double ticks_per_second = 0;  // Zero while the session's clock stands.
};

struct PredictionFigures {
  std::uint64_t rollbacks = 0;
  std::uint64_t mismatches = 0;  // Times that the server's records did not fit, or gave other bits.
  std::uint64_t overloads = 0;   // Times that the device could not keep up.
  double correction = 0;         // See Smoother.
};

// Whenever it has no world, it gives no picture, and the caller draws what a spectator sees. For one thread
// at a time.
class Predictor {
 public:
  // The clock gives seconds, and serves to measure the work.
  explicit Predictor(std::function<double()> clock) : clock_(std::move(clock)) {}

  // The `exact` for a stream's first message. The first call of either starts the prediction.
  [[nodiscard]] std::uint64_t OpenStream();
  // The `exact` for its next message, if there is one to send. Ask after each other call.
  [[nodiscard]] std::optional<std::uint64_t> TakeRequest();
  // Takes the `exact` of every frame, even if it is empty.
  void Receive(std::string_view bytes);

  // Fetch each of these by its hash, and call AddMesh. Empty arrays say that it could not be had.
  [[nodiscard]] const std::set<std::string>& missing_meshes() const { return shapes_.missing(); }
  void AddMesh(const std::string& hash, std::vector<double> vertices, std::vector<std::uint32_t> triangles);

  // Before each of the next three, give it the inputs that have no ack or are about to be sent.
  void Expect(std::span<const Input> unacknowledged);
  // What to draw. While the seat can act, that is a tick past `ahead`, so that any input shows in the next
  // picture. Otherwise it eases back to `behind`, where the others' moves need no correction.
  [[nodiscard]] bool Display(const DisplayClocks& clocks, Picture& picture);
  // The best guess at a tick, with nothing smoothed.
  [[nodiscard]] bool Sample(double tick, Picture& picture);
  // What the strike would do if it were sent now. It works for about `seconds` at most, and goes on at the
  // next call with the same strike. The result lasts until the next call of any method, and may be null.
  [[nodiscard]] const Preview* PreviewStrike(const StrikeIntent& strike, double ahead, double seconds);

  [[nodiscard]] const PredictionFigures& figures() const { return figures_; }

 private:
  [[nodiscard]] bool Confirm(std::vector<Record> records);
  [[nodiscard]] bool Restart(Keyframe keyframe);
  void NoteTeleport(const physics::Change& change);
  // The nearest tick that may be guessed.
  [[nodiscard]] double Reach(double tick);
  [[nodiscard]] bool IsOverBudget() { return budget_.IsSpent(clock_()); }
  void DropWorld();
  // Stops for a while, and for twice as long the next time.
  void BackOff();

  std::function<double()> clock_;
  WorkBudget budget_;
  ShapeStore shapes_;
  std::optional<Rollback> rollback_;
  std::uint64_t epoch_ = 0;
  PredictionFigures figures_;

  std::optional<double> ask_at_ = 0;  // When to ask for the world.
  bool must_stop_ = false;
  double backoff_seconds_ = 0;
  double backed_off_until_ = 0;

  Smoother smoother_;
  double shown_at_ = 0;
  double lead_share_ = 0;  // How far the picture is from `behind` to its furthest.

  std::optional<StrikePreview> preview_;
  std::uint64_t previewed_revision_ = 0;
  std::optional<Preview> earlier_preview_;  // Of the same strike, and complete.
};

}  // namespace carom::prediction
