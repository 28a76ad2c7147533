#include "clients/viewer/render/gl.h"

#include <fmt/format.h>

#include <array>
#include <glm/gtc/type_ptr.hpp>
#include <stdexcept>
#include <string>

#include "clients/viewer/render/shaders.h"

namespace carom::viewer::gl {
namespace {

constexpr std::size_t kMaxLogBytes = 4096;

void AttachStage(GLuint program, GLenum stage, std::string_view source, std::string_view defines) {
  const std::string text =
      fmt::format("#version 330 core\n{}\n{}\n{}\n{}", stage == GL_VERTEX_SHADER ? "#define VERTEX" : "",
                  defines, shaders::kCommon, source);
  const char* pointer = text.c_str();
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, 1, &pointer, nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  glDeleteShader(shader);  // It lives on while attached.

  GLint compiled = GL_FALSE;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
  if (compiled == GL_TRUE) return;
  std::array<char, kMaxLogBytes> log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  throw std::runtime_error(fmt::format("the graphics driver cannot compile a shader: {}", log.data()));
}

}  // namespace

// Every program reads its one uniform block and the shadow map from the default binding, zero.
Program::Program(std::string_view source, std::string_view defines) : id_(glCreateProgram()) {
  AttachStage(id_, GL_VERTEX_SHADER, source, defines);
  AttachStage(id_, GL_FRAGMENT_SHADER, source, defines);
  glLinkProgram(id_);

  GLint linked = GL_FALSE;
  glGetProgramiv(id_, GL_LINK_STATUS, &linked);
  if (linked == GL_TRUE) {
    Use();
    glUniform1i(glGetUniformLocation(id_, "picture"), kPictureUnit);
    glUniform1i(glGetUniformLocation(id_, "digits"), kDigitsUnit);
    return;
  }
  std::array<char, kMaxLogBytes> log{};
  glGetProgramInfoLog(id_, log.size(), nullptr, log.data());
  throw std::runtime_error(fmt::format("the graphics driver cannot link a shader: {}", log.data()));
}

Program::~Program() { glDeleteProgram(id_); }

void Program::Set(const char* uniform, float value) const {
  glUniform1f(glGetUniformLocation(id_, uniform), value);
}

void Program::Set(const char* uniform, const glm::vec3& value) const {
  glUniform3fv(glGetUniformLocation(id_, uniform), 1, glm::value_ptr(value));
}

void Program::Set(const char* uniform, const glm::mat3& value) const {
  glUniformMatrix3fv(glGetUniformLocation(id_, uniform), 1, GL_FALSE, glm::value_ptr(value));
}

void SetInput(GLuint location, int components, GLenum type, std::size_t stride, std::size_t offset) {
  glEnableVertexAttribArray(location);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes the offset as a pointer.
  glVertexAttribPointer(location, components, type, GL_TRUE, stride, reinterpret_cast<const void*>(offset));
}

bool RunsOnProcessor() {
  return std::string_view(reinterpret_cast<const char*>(glGetString(GL_RENDERER))).starts_with("llvmpipe");
}

}  // namespace carom::viewer::gl
