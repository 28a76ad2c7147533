#include "clients/viewer/ui/gui.h"

#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>

#include <array>
#include <cmath>
#include <filesystem>

namespace carom::viewer {
namespace {

// Pairs of first and last. Scripts that run from right to left are left out, as ImGui would draw them
// backwards.
constexpr std::array<ImWchar, 15> kGlyphRanges{0x0020, 0x02AF, 0x0370, 0x058F, 0x10D0, 0x10FF, 0x1E00, 0x1EFF,
                                               0x2010, 0x2027, 0x2190, 0x2193, 0xFFFD, 0xFFFD, 0};

void AddFont(const char* file, float pixels, int oversampling) {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  ImFontConfig config;
  config.SizePixels = pixels;
  config.OversampleH = oversampling;
  // ImGui asserts on a missing font file, and the viewer is usable in its built-in font.
  if (std::filesystem::exists(file)) {
    atlas.AddFontFromFileTTF(file, pixels, &config, kGlyphRanges.data());
  } else {
    atlas.AddFontDefault(&config);
  }
}

void SetStyle(ImGuiStyle& style) {
  style.WindowPadding = {14, 12};
  style.FramePadding = {8, 3};
  style.ItemSpacing = {6, 5};
  style.ItemInnerSpacing = {4, 4};
  style.WindowBorderSize = 0;
  style.FrameRounding = style.GrabRounding = style.PopupRounding = 4;
  style.GrabMinSize = 6;
  style.ScrollbarSize = 10;

  const auto paint = [&](std::initializer_list<ImGuiCol> parts, const ImColor& color) {
    for (const ImGuiCol part : parts) style.Colors[part] = color;
  };
  paint({ImGuiCol_Text}, {226, 229, 235});
  paint({ImGuiCol_TextDisabled}, {138, 145, 160});
  paint({ImGuiCol_WindowBg, ImGuiCol_ScrollbarBg}, {24, 27, 34});
  paint({ImGuiCol_PopupBg}, {32, 36, 45});
  paint({ImGuiCol_FrameBg, ImGuiCol_Separator, ImGuiCol_Border}, {41, 46, 57});
  paint({ImGuiCol_Button, ImGuiCol_Header, ImGuiCol_FrameBgHovered}, {53, 60, 75});
  paint({ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered, ImGuiCol_FrameBgActive}, {66, 75, 94});
  paint({ImGuiCol_ButtonActive, ImGuiCol_HeaderActive}, {82, 93, 116});
  paint({ImGuiCol_SliderGrab}, {76, 201, 240, 80});
  paint({ImGuiCol_SliderGrabActive, ImGuiCol_CheckMark}, {76, 201, 240});
}

}  // namespace

const ImFont& FontOf(Typeface face) { return *ImGui::GetIO().Fonts->Fonts[static_cast<int>(face)]; }

float Em(float heights) { return std::round(heights * FontOf(Typeface::kPlain).FontSize); }

Gui::Gui(const Window& window) {
  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  // In the order of Typeface.
  AddFont(CAROM_FONT, 15 * window.content_scale(), 3);
  AddFont(CAROM_BOLD_FONT, 19 * window.content_scale(), 2);
  AddFont(CAROM_BOLD_FONT, 38 * window.content_scale(), 1);
  io.Fonts->Build();
  SetStyle(ImGui::GetStyle());
  ImGui::GetStyle().ScaleAllSizes(window.content_scale());
  ImGui_ImplGlfw_InitForOpenGL(window.handle(), true);
  ImGui_ImplOpenGL3_Init("#version 330 core");
}

Gui::~Gui() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
}

void Gui::BeginFrame() {
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
}

void Gui::EndFrame() {
  is_typing_ = ImGui::GetIO().WantTextInput;
  has_open_list_ = ImGui::IsPopupOpen(nullptr, ImGuiPopupFlags_AnyPopup);
  ImGui::Render();
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

}  // namespace carom::viewer
