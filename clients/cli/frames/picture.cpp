#include "clients/cli/frames/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

constexpr std::uint32_t kBackdrop = 0x1b1e24;
constexpr std::size_t kBallsToClassify = 64;

// A depth buffer, in the eye's frame: x to the right, y down and z ahead. Each shape is tested against the
// ray of each pixel near it, so nothing needs clipping.
class Canvas {
 public:
  Canvas(const viewer::Camera& camera, const viewer::Viewport& viewport)
      : eye_(camera.eye()),
        axes_(camera.Axes()),
        focal_length_(camera.FocalLength(viewport)),
        size_(viewport.width, viewport.height),
        depths_(static_cast<std::size_t>(size_.x) * size_.y, viewer::kInfinity),
        colors_(depths_.size(), viewer::Rgb(kBackdrop)) {}

  [[nodiscard]] Vec3 ToEye(const Vec3& point) const { return Turned(point - eye_); }
  [[nodiscard]] Vec3 Turned(const Vec3& direction) const { return direction * axes_ * Vec3{1, -1, -1}; }

  void DrawPlane(const Vec3& point, const Vec3& normal, viewer::Color color) {
    const viewer::Color shaded = Shade(color, glm::dot(point, normal) > 0 ? -normal : normal);
    Fill({}, [&](const Vec3& ray) {
      return std::pair{glm::dot(point, normal) / glm::dot(ray, normal), shaded};
    });
  }

  void DrawTriangle(const std::array<Vec3, 3>& corners, viewer::Color color) {
    const auto& [a, b, c] = corners;
    if (std::max({a.z, b.z, c.z}) <= 0) return;
    const double volume = glm::dot(a, glm::cross(b, c));
    if (volume == 0) return;
    // Its rows give a ray's barycentric coordinates, divided by the depth.
    const glm::dmat3 weights = glm::dmat3{glm::cross(b, c), glm::cross(c, a), glm::cross(a, b)} / volume;
    const viewer::Color shaded = Shade(color, -glm::normalize(weights[0] + weights[1] + weights[2]));
    Fill(corners, [&](const Vec3& ray) {
      const Vec3 shares = ray * weights;
      const bool is_inside = shares.x >= 0 && shares.y >= 0 && shares.z >= 0;
      return std::pair{is_inside ? 1 / (shares.x + shares.y + shares.z) : -1, shaded};
    });
  }

  void DrawBall(const Vec3& centre, double true_radius, viewer::Color color) {
    if (centre.z < -true_radius) return;
    // Even the smallest covers a pixel.
    const double radius = std::max(true_radius, 0.75 * centre.z / focal_length_);
    const viewer::Bounds box{centre - radius, centre + radius};
    std::array<Vec3, viewer::Bounds::kCorners> corners;
    for (int i = 0; i < viewer::Bounds::kCorners; ++i) corners[i] = box.Corner(i);
    Fill(corners, [&](const Vec3& ray) {
      const double square = glm::dot(ray, ray);
      const double middle = glm::dot(ray, centre) / square;
      const Vec3 aside = middle * ray - centre;
      const double room = radius * radius - glm::dot(aside, aside);
      if (room < 0) return std::pair{-1.0, color};
      const double depth = middle - std::sqrt(room / square);
      return std::pair{depth, Shade(color, (depth * ray - centre) / radius)};
    });
  }

  [[nodiscard]] std::string AsPpm() const {
    return fmt::format("P6\n{} {}\n255\n", size_.x, size_.y)
        .append(reinterpret_cast<const char*>(colors_.data()), colors_.size() * sizeof(viewer::Color));
  }

 private:
  static viewer::Color Shade(viewer::Color color, const Vec3& normal) {
    constexpr Vec3 kToLight{-0.36, -0.8, -0.48};
    return {Vec3{color} * (0.65 + 0.35 * glm::dot(normal, kToLight))};
  }

  // `hit` gives a ray's depth and colour, for the pixels around `hull`. An empty one stands for all.
  void Fill(std::span<const Vec3> hull, const auto& hit) {
    const glm::dvec2 size{size_};
    glm::dvec2 low{0};
    glm::dvec2 high = size;
    if (!hull.empty() && std::ranges::all_of(hull, [](const Vec3& point) { return point.z > 0; })) {
      std::swap(low, high);
      for (const Vec3& point : hull) {
        const glm::dvec2 pixel =
            glm::clamp(size / 2.0 + glm::dvec2{point} * focal_length_ / point.z, {0, 0}, size);
        low = glm::min(low, pixel);
        high = glm::max(high, pixel);
      }
    }
    for (auto y = static_cast<int>(low.y); y < high.y; ++y) {
      for (auto x = static_cast<int>(low.x); x < high.x; ++x) {
        const auto [depth, color] = hit(Vec3{(glm::dvec2{x, y} + 0.5 - size / 2.0) / focal_length_, 1});
        const std::size_t index = static_cast<std::size_t>(y) * size_.x + x;
        // Of two surfaces in one place, the later shows.
        if (!(depth > 0 && depth < depths_[index] * (1 + 1e-9))) continue;
        depths_[index] = depth;
        colors_[index] = color;
      }
    }
  }

  const Vec3 eye_;
  const glm::dmat3 axes_;
  const double focal_length_;
  const glm::ivec2 size_;
  std::vector<double> depths_;
  std::vector<viewer::Color> colors_;
};

void DrawObject(const viewer::SceneObject& object, viewer::Faces glass, Canvas& canvas) {
  if (glass == viewer::Faces::kBoth) return;
  if (object.kind == viewer::SceneObject::Kind::kPlane)
    return canvas.DrawPlane(canvas.ToEye(object.position), canvas.Turned(object.rotation[1]), object.color);
  const viewer::Surface& surface = *object.surface;
  const bool is_mirrored = object.scale.x * object.scale.y * object.scale.z < 0;
  for (std::size_t first = 0; first < surface.triangles.size(); first += 3) {
    std::array<Vec3, 3> corners;
    for (int i = 0; i < 3; ++i) corners[i] = canvas.ToEye(object.PointToWorld(surface.Corner(first + i)));
    const bool shows_front = (glm::dot(corners[0], glm::cross(corners[1], corners[2])) < 0) != is_mirrored;
    if (glass != (shows_front ? viewer::Faces::kFront : viewer::Faces::kBack))
      canvas.DrawTriangle(corners, object.color);
  }
}

}  // namespace

Painter::Painter(int width, int height, std::string seat)
    : viewport_{static_cast<double>(width), static_cast<double>(height)}, seat_(std::move(seat)) {}

std::string Painter::Draw(const Frame& frame) {
  const auto& seats = frame.setting.seats();
  const auto seat =
      std::find_if(seats.begin(), seats.end(), [&](const v1::Seat& each) { return each.name() == seat_; });
  if (!seat_.empty() && seat == seats.end())
    throw std::runtime_error("there is no seat named " + files::Quote(seat_));
  std::vector<viewer::Ball> balls(frame.size());
  std::vector<viewer::Ball> sample;
  for (std::size_t row = 0; row < balls.size(); ++row) {
    balls[row] = frame.BallAt(row);
    if (row % (1 + balls.size() / kBallsToClassify) == 0) sample.push_back(balls[row]);
  }
  const auto group_of = [&](std::size_t row) {
    const auto& names = frame.particles.group_names();
    return std::cmp_less(balls[row].group, names.size()) ? names[static_cast<int>(balls[row].group)] : "";
  };
  const viewer::CameraDirector::Subject subject{
      frame.setting, frame.scene, balls, group_of, seat_.empty() ? nullptr : &*seat, viewport_};
  if (!camera_) director_.Cut(subject, camera_.emplace());
  director_.Update(subject, 2 * viewer::CameraDirector::kEaseSeconds, *camera_);
  cutaway_.Classify(frame.scene, sample);

  Canvas canvas(*camera_, viewport_);
  // Art is not drawn, so the colliders that it hides take its place.
  const bool shows_hidden = !frame.setting.looks().models().empty();
  for (const viewer::SceneObject& object : frame.scene.objects) {
    if (!object.hidden || shows_hidden)
      DrawObject(object, cutaway_.GlassFaces(object, camera_->eye()), canvas);
  }
  for (const viewer::Ball& ball : balls)
    canvas.DrawBall(canvas.ToEye(ball.position), ball.radius, ball.color);
  return canvas.AsPpm();
}

}  // namespace carom::cli
