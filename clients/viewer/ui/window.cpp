#include "clients/viewer/ui/window.h"

#include <GLFW/glfw3.h>

#include <map>
#include <stdexcept>
#include <utility>

namespace carom::viewer {
namespace {

[[noreturn]] void Fail(const std::string& problem) {
  const char* cause = nullptr;
  glfwGetError(&cause);
  throw std::runtime_error(problem + (cause == nullptr ? "" : std::string(" (") + cause + ")"));
}

Window& OwnerOf(GLFWwindow* window) { return *static_cast<Window*>(glfwGetWindowUserPointer(window)); }

}  // namespace

std::string NameOfKey(int key) {
  if (key >= GLFW_KEY_A && key <= GLFW_KEY_Z) return {static_cast<char>('a' + (key - GLFW_KEY_A))};
  if (key >= GLFW_KEY_0 && key <= GLFW_KEY_9) return {static_cast<char>('0' + (key - GLFW_KEY_0))};
  static const std::map<int, std::string> names{{GLFW_KEY_UP, "up"},
                                                {GLFW_KEY_LEFT, "left"},
                                                {GLFW_KEY_DOWN, "down"},
                                                {GLFW_KEY_RIGHT, "right"},
                                                {GLFW_KEY_SPACE, "space"},
                                                {GLFW_KEY_ENTER, "enter"},
                                                {GLFW_KEY_KP_ENTER, "enter"},
                                                {GLFW_KEY_LEFT_SHIFT, "left shift"},
                                                {GLFW_KEY_RIGHT_SHIFT, "right shift"}};
  const auto found = names.find(key);
  return found == names.end() ? "" : found->second;
}

Window::Library::Library() {
  if (glfwInit() == GLFW_FALSE) Fail("no display: set DISPLAY, or run under xvfb-run");
}

Window::Library::~Library() { glfwTerminate(); }

Window::Window(const glm::ivec2& size, bool visible) : window_(nullptr, glfwDestroyWindow) {
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);  // The canvas has its own.
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  glfwWindowHint(GLFW_VISIBLE, visible ? GLFW_TRUE : GLFW_FALSE);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, visible ? GLFW_TRUE : GLFW_FALSE);
  window_.reset(glfwCreateWindow(size.x, size.y, "Carom", nullptr, nullptr));
  if (window_ == nullptr) Fail("cannot open a window with OpenGL 3.3");
  glfwMakeContextCurrent(handle());
  glfwSwapInterval(1);
  InstallCallbacks();
}

void Window::InstallCallbacks() {
  glfwSetWindowUserPointer(handle(), this);
  glm::dvec2 pointer;
  glfwGetCursorPos(handle(), &pointer.x, &pointer.y);
  gestures_.Place(pointer);
  glfwSetCursorPosCallback(handle(), [](GLFWwindow* window, double x, double y) {
    OwnerOf(window).gestures_.Move({x, y});
  });
  glfwSetScrollCallback(handle(),
                        [](GLFWwindow* window, double, double y) { OwnerOf(window).gestures_.Scroll(y); });
  glfwSetMouseButtonCallback(handle(), [](GLFWwindow* window, int button, int action, int modifiers) {
    GestureReader& gestures = OwnerOf(window).gestures_;
    const bool orbit = button == GLFW_MOUSE_BUTTON_LEFT && (modifiers & GLFW_MOD_SHIFT) == 0;
    if (action == GLFW_PRESS) {
      gestures.Press(orbit ? GestureReader::Drag::kOrbit : GestureReader::Drag::kPan);
    } else {
      gestures.Release();
    }
  });
  glfwSetKeyCallback(handle(), [](GLFWwindow* window, int key, int, int action, int) {
    const bool repeats =
        key == GLFW_KEY_LEFT || key == GLFW_KEY_RIGHT || key == GLFW_KEY_COMMA || key == GLFW_KEY_PERIOD;
    if (action == GLFW_PRESS || (action == GLFW_REPEAT && repeats)) OwnerOf(window).keys_.push_back(key);
    // GLFW releases every key and button when the window loses the focus.
    if (std::string name = NameOfKey(key); action != GLFW_REPEAT && !name.empty())
      OwnerOf(window).gestures_.Key(std::move(name), action == GLFW_PRESS);
  });
}

void Window::ReadEvents() { glfwPollEvents(); }

std::vector<int> Window::TakeKeys() { return std::exchange(keys_, {}); }

void Window::SetTitle(const std::string& title) { glfwSetWindowTitle(handle(), title.c_str()); }

void Window::SetClipboard(const std::string& text) { glfwSetClipboardString(handle(), text.c_str()); }

void Window::SwapBuffers() { glfwSwapBuffers(handle()); }

glm::ivec2 Window::size() const {
  glm::ivec2 size;
  glfwGetFramebufferSize(handle(), &size.x, &size.y);
  return glm::max(size, 1);
}

float Window::content_scale() const {
  float scale = 1;
  glfwGetWindowContentScale(handle(), &scale, nullptr);
  return scale;
}

bool Window::minimized() const { return glfwGetWindowAttrib(handle(), GLFW_ICONIFIED) == GLFW_TRUE; }

bool Window::close_requested() const { return glfwWindowShouldClose(handle()) == GLFW_TRUE; }

}  // namespace carom::viewer
