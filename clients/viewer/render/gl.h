// Owners of OpenGL objects. Each needs the window's context to be current for as long as it lives.
#pragma once

#include <epoxy/gl.h>

#include <glm/glm.hpp>
#include <span>
#include <string_view>

namespace carom::viewer::gl {

// One object of the kind that a pair of glGen* and glDelete* functions manage.
template <auto& Generate, auto& Delete>
class Object {
 public:
  Object() { Generate(1, &id_); }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object() { Delete(1, &id_); }

  [[nodiscard]] GLuint id() const { return id_; }

 private:
  GLuint id_ = 0;
};

using Buffer = Object<glGenBuffers, glDeleteBuffers>;
using VertexArray = Object<glGenVertexArrays, glDeleteVertexArrays>;
using Texture = Object<glGenTextures, glDeleteTextures>;
using Renderbuffer = Object<glGenRenderbuffers, glDeleteRenderbuffers>;
using Framebuffer = Object<glGenFramebuffers, glDeleteFramebuffers>;

// The texture units of the samplers "picture" and "digits", in any program that has them.
inline constexpr GLint kPictureUnit = 1;
inline constexpr GLint kDigitsUnit = 2;

class Program {
 public:
  // `source` holds both stages, under `#ifdef VERTEX` and `#else`, and follows common.glsl. `defines`
  // comes before both. Throws with the driver's log if it does not compile.
  explicit Program(std::string_view source, std::string_view defines = "");
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  void Use() const { glUseProgram(id_); }

  // These need the program to be in use.
  void Set(const char* uniform, float value) const;
  void Set(const char* uniform, const glm::vec3& value) const;
  void Set(const char* uniform, const glm::mat3& value) const;

 private:
  GLuint id_;
};

// Binds `buffer` to `target`, and replaces what it holds.
template <typename Element>
void Upload(GLenum target, const Buffer& buffer, std::span<const Element> elements, GLenum usage) {
  glBindBuffer(target, buffer.id());
  glBufferData(target, elements.size_bytes(), elements.data(), usage);
}

// Feeds a shader's input from the bound array buffer. Bytes are scaled to [0, 1].
void SetInput(GLuint location, int components, GLenum type, std::size_t stride, std::size_t offset);

// Whether the driver is Mesa's stand-in for a graphics card, on which multisampling is costly.
[[nodiscard]] bool RunsOnProcessor();

}  // namespace carom::viewer::gl
