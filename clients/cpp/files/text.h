// Numbers from text, and text for messages. Failures throw BadValue.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace carom::files {

// Puts text in quotes for a message: shortened, and with unprintable characters escaped.
[[nodiscard]] std::string Quote(std::string_view text);

[[nodiscard]] std::string Lower(std::string_view text);

// A finite decimal number, in any locale. Underscores may stand between digits.
[[nodiscard]] double ParseNumber(std::string_view text);

// A whole number from 0 to `max`: 1000, 1_000, 1e3, 1000.0 or 0x3e8. Leading zeros do not make it octal.
[[nodiscard]] std::uint64_t ParseCount(std::string_view text, std::uint64_t max);

// As ParseCount, with an optional minus sign, within 64 signed bits.
[[nodiscard]] std::int64_t ParseInteger(std::string_view text);

}  // namespace carom::files
