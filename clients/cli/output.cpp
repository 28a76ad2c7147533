#include "clients/cli/output.h"

#include <fmt/core.h>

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

std::string Printable(std::string_view text) {
  std::string printable;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are controls too.
    const bool wide_control = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (wide_control || byte < 0x20 || byte == 0x7F) {
      printable += fmt::format("\\x{:02x}", wide_control ? static_cast<unsigned char>(text[++i]) : byte);
    } else {
      printable += text[i];
    }
  }
  return printable;
}

std::string DescribeVector(const google::protobuf::RepeatedField<double>& vector) {
  if (vector.empty()) return "[0, 0, 0]";
  std::string text;
  // Adding zero turns -0 into 0.
  for (const double number : vector) text += fmt::format("{}{:g}", text.empty() ? "[" : ", ", number + 0.0);
  return text + "]";
}

std::string Count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace carom::cli
