// Walks text word by word and line by line, without copying it.
#pragma once

#include <cstddef>
#include <string_view>

namespace carom::files {

// Lines end in LF, CRLF or CR. A UTF-8 byte-order mark is skipped at the start of any line, since files
// that were joined end to end have several.
class TextScanner {
 public:
  TextScanner() = default;
  explicit TextScanner(std::string_view text) : rest_(text) {}

  // Drops what is left of this line and enters the next. Returns false at the end of the text.
  bool NextLine() {
    if (line_ > 0) LeaveLine();
    if (rest_.empty()) return false;
    Skip("\xEF\xBB\xBF");
    ++line_;
    return true;
  }

  // The next word of this line; empty if there is none.
  std::string_view Word() {
    TakeWhile([](char c) { return IsBlank(c); });
    return TakeWhile([](char c) { return !IsBlank(c) && !IsLineEnd(c); });
  }

  // The next word on any line; empty at the end of the text.
  std::string_view WordOnAnyLine() {
    std::string_view word = line_ > 0 ? Word() : std::string_view();
    while (word.empty() && NextLine()) word = Word();
    return word;
  }

  // Ends the scan, and returns the bytes after this line.
  std::string_view TakeFollowingBytes() {
    LeaveLine();
    const std::string_view bytes = rest_;
    *this = {};
    return bytes;
  }

  // Counts from 1; zero before the first line.
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  static bool IsBlank(char c) { return c == ' ' || c == '\t'; }
  static bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

  template <typename Predicate>
  std::string_view TakeWhile(Predicate wanted) {
    std::size_t size = 0;
    while (size < rest_.size() && wanted(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  void Skip(std::string_view prefix) {
    if (rest_.starts_with(prefix)) rest_.remove_prefix(prefix.size());
  }

  void LeaveLine() {
    TakeWhile([](char c) { return !IsLineEnd(c); });
    Skip("\r");
    Skip("\n");
  }

  std::string_view rest_;
  std::size_t line_ = 0;
};

}  // namespace carom::files
