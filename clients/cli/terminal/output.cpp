#include "clients/cli/terminal/output.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace carom::cli {
namespace {

void CheckWritten(bool written) {
  if (!written) throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

}  // namespace

void Print(std::string_view text) {
  CheckWritten(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void PrintLine(std::string_view text) {
  Print(text);
  Print("\n");
}

void Flush() { CheckWritten(std::fflush(stdout) == 0); }

void Note(std::string_view text) { std::fputs((Printable(text) + "\n").c_str(), stderr); }

std::optional<ControlCharacter> LeadingControl(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0x20U;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return ControlCharacter{byte(0), 1};
  if (byte(0) == 0xC2 && (byte(1) & 0xE0) == 0x80) return ControlCharacter{byte(1), 2};
  if (byte(0) != 0xE2 || (byte(1) & 0xC0) != 0x80 || (byte(2) & 0xC0) != 0x80) return std::nullopt;
  const std::uint32_t code = 0x2000 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F);
  // Separators of lines and paragraphs, and the embeddings, overrides and isolates of direction.
  if ((code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069))
    return ControlCharacter{code, 3};
  return std::nullopt;
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const std::optional<ControlCharacter> control = LeadingControl(text);
    if (!control) {
      printable += text[0];
    } else if (control->code <= 0xFF) {
      printable += fmt::format("\\x{:02x}", control->code);
    } else {
      printable += fmt::format("\\u{:04x}", control->code);
    }
    text.remove_prefix(control ? control->bytes : 1);
  }
  return printable;
}

std::string Count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace carom::cli
