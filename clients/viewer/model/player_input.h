// Turns what the pointer does into what a seat may do.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "carom/v1/command.pb.h"
#include "carom/v1/state.pb.h"
#include "clients/cpp/preview.h"
#include "clients/viewer/model/camera.h"
#include "clients/viewer/model/gestures.h"
#include "clients/viewer/model/render_scene.h"
#include "clients/viewer/model/stroke.h"

namespace carom::viewer {

struct Shot {
  v1::Intent intent;
  // The aiming line, which grows with the power. For a ball that is being placed, its old and its new place.
  Vec3 from{0};
  Vec3 to{0};
  double radius = 0;  // Of the ball that is struck or placed.
  // A strike within a plane has a straight sight line, unless it has courses.
  bool has_sight_line = false;
  std::vector<client::Course> courses;  // Of a strike's preview.
};

// The aiming line, any sight line or courses, and the outline of a ball where it is placed or will end.
void AppendShot(const Shot& shot, const Camera& camera, double view_height, std::vector<Stroke>& strokes);

// The seat without the rights that it cannot use now: those that are off and, unless the game is under way,
// all that act on a ball once.
[[nodiscard]] v1::Seat UsableRights(v1::Seat seat, const v1::Standing& standing, bool under_way);

// Refers to its arguments without copying them, so make one for each frame.
//
// The pointer works in a plane. Its normal is the first of these whose plane the camera does not see edge on:
// the axis in which the seat's region is flat, the plane lock, gravity, and the axis that is nearest to the
// line of sight. A strike whose right has a plane keeps to that.
struct PlayerInput {
  // A pull of this share of the view's height has full power.
  static constexpr double kFullPull = 0.25;
  // The same for a strike within a plane, whose power grows as the square of the pull. A soft shot then has a
  // pull that is long enough to aim with.
  static constexpr double kFullPullInPlane = 0.4;

  const v1::Setting& setting;
  const v1::Seat& seat;
  const RenderScene& scene;
  std::span<const Ball> balls;
  std::function<std::string(std::size_t)> group_of;  // Takes an index into `balls`.
  const Camera& camera;
  Viewport viewport;
  // Where on the ball's face a strike lands, with y up. A length of 1 is as far off centre as the right
  // allows.
  glm::dvec2 spin{0};

  // A move to the point under the pointer, for the first of the seat's colliders that can move and has no
  // binding.
  [[nodiscard]] std::optional<v1::MoveIntent> Move(const glm::dvec2& pointer) const;

  // A pull works like a slingshot. It strikes the ball that is nearest to its start, of those that the seat
  // may strike. A seat that may spawn does that instead, unless the pull starts on such a ball. A pull that
  // starts on a ball that the seat may place drags that ball.
  [[nodiscard]] std::optional<Shot> Aim(const Pull& pull) const;
};

// The seat's own line of help, or else one made from its rights and bindings.
[[nodiscard]] std::string HelpFor(const v1::Seat& seat);

}  // namespace carom::viewer
