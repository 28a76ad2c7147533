#include "clients/viewer/render/sprite_passes.h"

#include <numeric>

#include "clients/viewer/render/shaders.h"

namespace carom::viewer {
namespace {

template <typename Instance>
void SetInstanceInput(GLuint location, int components, GLenum type, std::size_t offset) {
  gl::SetInput(location, components, type, sizeof(Instance), offset);
  glVertexAttribDivisor(location, 1);
}

void DrawSquares(const gl::Program& program, const gl::VertexArray& layout, std::size_t count) {
  program.Use();
  glBindVertexArray(layout.id());
  glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, count);
}

glm::vec3 BearingOf(const Ball& ball, Marking marking) {
  if (marking == Marking::kSpin) {
    const glm::quat& q = ball.orientation;
    return glm::vec3{q.x, q.y, q.z} * (q.w < 0 ? -1.0F : 1.0F);
  }
  const double speed = glm::length(ball.velocity);
  return speed > 0 ? ball.velocity / speed : Vec3{0};
}

}  // namespace

BallPass::BallPass(TextureCache& textures)
    : textures_(textures),
      shadow_(shaders::kBall, "#define SHADOW"),
      with_marking_{gl::Program(shaders::kBall), gl::Program(shaders::kBall, "#define HEADING"),
                    gl::Program(shaders::kBall, "#define SPIN")},
      painted_(shaders::kBall, "#define PAINTED") {}

void BallPass::Upload(std::span<const Ball> balls, const Vec3& eye, Marking marking,
                      std::span<const BallLook> looks, std::span<const std::string> groups) {
  marking_ = marking;
  looks_ = looks;
  // A counting sort, in which each entry moves from the start of its range to the end.
  const BallLookFinder finder(looks, groups);
  ends_.assign(looks.size() + 1, 0);
  if (!looks.empty()) {
    for (const Ball& ball : balls) ++ends_[finder.Find(ball)];
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
  }
  instances_.resize(balls.size());
  for (const Ball& ball : balls) {
    const std::size_t look = looks.empty() ? 0 : finder.Find(ball);
    instances_[ends_[look]++] = {{ball.position - eye, ball.radius},
                                 BearingOf(ball, look < looks.size() ? Marking::kSpin : marking),
                                 {ball.color, ball.has_own_color ? 255 : 0}};
  }
  gl::Upload<Instance>(GL_ARRAY_BUFFER, buffer_, instances_, GL_STREAM_DRAW);
}

void BallPass::DrawShadows() const { DrawRange(shadow_, 0, instances_.size()); }

void BallPass::Draw() {
  // The shader cuts the ball's edge, so multisampling would not smooth it unaided.
  glEnable(GL_SAMPLE_ALPHA_TO_COVERAGE);
  std::size_t first = 0;
  for (std::size_t look = 0; look < looks_.size(); first = ends_[look++]) {
    if (ends_[look] == first) continue;
    UseLook(looks_[look]);
    DrawRange(painted_, first, ends_[look]);
  }
  DrawRange(with_marking_[static_cast<std::size_t>(marking_)], first, instances_.size());
  glDisable(GL_SAMPLE_ALPHA_TO_COVERAGE);
}

// OpenGL 3.3 always starts at the first instance, so the inputs are moved instead.
void BallPass::DrawRange(const gl::Program& program, std::size_t first, std::size_t end) const {
  const std::size_t start = first * sizeof(Instance);
  glBindVertexArray(layout_.id());
  glBindBuffer(GL_ARRAY_BUFFER, buffer_.id());
  SetInstanceInput<Instance>(0, 4, GL_FLOAT, start + offsetof(Instance, centre_and_radius));
  SetInstanceInput<Instance>(1, 3, GL_FLOAT, start + offsetof(Instance, bearing));
  SetInstanceInput<Instance>(2, 4, GL_UNSIGNED_BYTE, start + offsetof(Instance, color));
  DrawSquares(program, layout_, end - first);
}

void BallPass::UseLook(const BallLook& look) {
  constexpr auto kClamp = files::PaintedModel::Wrap::kClamp;
  textures_.Bind(gl::kPictureUnit, look.texture, {.wrap_v = kClamp});
  textures_.Bind(gl::kDigitsUnit, numbers_.PictureOf(look.number), {.wrap_u = kClamp, .wrap_v = kClamp});
  painted_.Use();
  painted_.Set("has_picture", look.texture ? 1.0F : 0.0F);
  painted_.Set("has_stripe", look.stripe ? 1.0F : 0.0F);
  painted_.Set("has_number", look.number.empty() ? 0.0F : 1.0F);
}

StrokePass::StrokePass() : program_(shaders::kStroke) {
  glBindVertexArray(layout_.id());
  glBindBuffer(GL_ARRAY_BUFFER, buffer_.id());
  SetInstanceInput<Instance>(0, 4, GL_FLOAT, offsetof(Instance, from));
  SetInstanceInput<Instance>(1, 4, GL_FLOAT, offsetof(Instance, to));
  SetInstanceInput<Instance>(2, 2, GL_FLOAT, offsetof(Instance, opacities));
  SetInstanceInput<Instance>(3, 3, GL_UNSIGNED_BYTE, offsetof(Instance, color));
}

void StrokePass::Draw(std::span<const Stroke> strokes, const Vec3& eye) {
  instances_.clear();
  for (const auto& [from, to, color] : strokes) {
    instances_.push_back({{from.position - eye, from.half_width},
                          {to.position - eye, to.half_width},
                          {from.opacity, to.opacity},
                          color});
  }
  gl::Upload<Instance>(GL_ARRAY_BUFFER, buffer_, instances_, GL_STREAM_DRAW);
  DrawSquares(program_, layout_, instances_.size());
}

}  // namespace carom::viewer
