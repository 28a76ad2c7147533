// The window, its OpenGL context and its input. There can be only one, on the main thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clients/viewer/model/gestures.h"

struct GLFWwindow;

namespace carom::viewer {

// As a binding names a GLFW_KEY_* code. Empty for a key that cannot be bound.
[[nodiscard]] std::string NameOfKey(int key);

class Window {
 public:
  // Makes its context current. Throws if there is no display, or no OpenGL 3.3 on it.
  Window(const glm::ivec2& size, bool visible);

  void ReadEvents();
  // GLFW_KEY_* codes, pressed since the last call. Those that move through a recording repeat while held.
  [[nodiscard]] std::vector<int> TakeKeys();
  [[nodiscard]] GestureReader& gestures() { return gestures_; }

  void SetTitle(const std::string& title);
  void SetClipboard(const std::string& text);
  void SwapBuffers();

  [[nodiscard]] GLFWwindow* handle() const { return window_.get(); }
  [[nodiscard]] glm::ivec2 size() const;  // In pixels.
  [[nodiscard]] float content_scale() const;
  [[nodiscard]] bool minimized() const;
  [[nodiscard]] bool close_requested() const;

 private:
  struct Library {
    Library();
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library();
  };

  void InstallCallbacks();

  Library library_;
  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  GestureReader gestures_;
  std::vector<int> keys_;
};

}  // namespace carom::viewer
