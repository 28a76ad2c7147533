#include "clients/cpp/files/text.h"

#include <fmt/format.h>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "clients/cpp/files/file_error.h"

namespace carom::files {
namespace {

constexpr std::size_t kMaxQuotedBytes = 60;
// Above this, a number with a point or an exponent may not be the whole number that it looks like.
constexpr double kMaxExactCount = 0x1p53;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Drops what people write but std::from_chars refuses.
std::string WithoutPlusOrUnderscores(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool between_digits = i > 0 && i + 1 < text.size() && IsDigit(text[i - 1]) && IsDigit(text[i + 1]);
    if (text[i] != '_' || !between_digits) plain += text[i];
  }
  return plain;
}

template <typename Number, typename... Base>
std::errc ParseAll(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 200000
// The libc++ of Ubuntu 24.04, which builds the WebAssembly, has no from_chars for doubles.
std::errc ParseAll(std::string_view text, double& number) {
  if (text.empty() || text.starts_with('+') || text.find_first_not_of("0123456789.eE+-") != text.npos)
    return std::errc::invalid_argument;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  number = std::strtod(terminated.c_str(), &end);
  if (*end != '\0') return std::errc::invalid_argument;
  return errno == ERANGE && (number == 0 || std::isinf(number)) ? std::errc::result_out_of_range
                                                                : std::errc();
}
#endif

std::optional<std::uint64_t> WholeNumber(std::string_view text) {
  const std::string plain = WithoutPlusOrUnderscores(text);
  std::uint64_t count = 0;
  if ((plain.starts_with("0x") ? ParseAll(plain.substr(2), count, 16) : ParseAll(plain, count)) ==
      std::errc())
    return count;
  double number = 0;
  const bool whole = ParseAll(plain, number) == std::errc() && number >= 0 && number < kMaxExactCount &&
                     number == std::floor(number);
  return whole ? std::optional(static_cast<std::uint64_t>(number)) : std::nullopt;
}

}  // namespace

std::string Quote(std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, kMaxQuotedBytes), text.size() > kMaxQuotedBytes ? "..." : "");
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

double ParseNumber(std::string_view text) {
  double number = 0;
  std::errc error = ParseAll(text, number);
  if (error == std::errc::invalid_argument) error = ParseAll(WithoutPlusOrUnderscores(text), number);
  if (error == std::errc() && std::isfinite(number)) return number;
  if (error == std::errc::result_out_of_range)
    throw BadValue(Quote(text) + " is beyond the range of a double");
  const bool has_comma = text.find(',') != std::string_view::npos;
  throw BadValue(fmt::format("expected a finite number, found {}{}", Quote(text),
                             has_comma ? " (write numbers as 1234.5, with no comma)" : ""));
}

std::uint64_t ParseCount(std::string_view text, std::uint64_t max) {
  if (const auto count = WholeNumber(text); count && *count <= max) return *count;
  const std::string range =
      max == UINT64_MAX ? "that is not negative and fits 64 bits" : fmt::format("from 0 to {}", max);
  throw BadValue(fmt::format("expected a whole number {}, found {}", range, Quote(text)));
}

std::int64_t ParseInteger(std::string_view text) {
  const bool negative = text.starts_with('-') && !text.starts_with("-+") && !text.starts_with("--");
  const auto size = WholeNumber(text.substr(negative ? 1 : 0));
  if (!size || *size > std::uint64_t{INT64_MAX} + (negative ? 1 : 0))
    throw BadValue("expected a whole number that fits 64 bits with its sign, found " + Quote(text));
  return static_cast<std::int64_t>(negative ? -*size : *size);
}

}  // namespace carom::files
