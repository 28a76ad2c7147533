#include "server/core/script/pattern_trial.h"

#include <algorithm>
#include <cctype>

namespace carom::script {
namespace {

// Lua calls a pattern too complex before its own, deeper recursion gets this far.
constexpr int kMaxDepth = 200;

// `name` follows a '%'.
bool IsInClass(unsigned char character, unsigned char name) {
  const auto unless_capital = [&](int is_member) { return (is_member != 0) != (std::isupper(name) != 0); };
  switch (std::tolower(name)) {
    case 'a':
      return unless_capital(std::isalpha(character));
    case 'c':
      return unless_capital(std::iscntrl(character));
    case 'd':
      return unless_capital(std::isdigit(character));
    case 'g':
      return unless_capital(std::isgraph(character));
    case 'l':
      return unless_capital(std::islower(character));
    case 'p':
      return unless_capital(std::ispunct(character));
    case 's':
      return unless_capital(std::isspace(character));
    case 'u':
      return unless_capital(std::isupper(character));
    case 'w':
      return unless_capital(std::isalnum(character));
    case 'x':
      return unless_capital(std::isxdigit(character));
    case 'z':
      return unless_capital(character == 0 ? 1 : 0);
    default:
      return character == name;
  }
}

// `set` has its brackets.
bool IsInSet(unsigned char character, std::string_view set) {
  const bool is_complement = set[1] == '^';
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(set[at]); };
  for (std::size_t at = is_complement ? 2 : 1, close = set.size() - 1; at < close; ++at) {
    bool is_member = character == byte(at);
    if (set[at] == '%') {
      is_member = IsInClass(character, byte(++at));
    } else if (set[at + 1] == '-' && at + 2 < close) {
      is_member = byte(at) <= character && character <= byte(at + 2);
      at += 2;
    }
    if (is_member) return !is_complement;
  }
  return is_complement;
}

// The length of the character, class or set with which `rest` begins. Zero if that is cut off.
std::size_t LengthOfClass(std::string_view rest) {
  if (rest.starts_with('%')) return rest.size() > 1 ? 2 : 0;
  if (!rest.starts_with('[')) return rest.empty() ? 0 : 1;
  const std::size_t first = rest.starts_with("[^") ? 2 : 1;
  for (std::size_t at = first; at < rest.size(); at += rest[at] == '%' ? 2 : 1) {
    if (rest[at] == ']' && at > first) return at + 1;
  }
  return 0;
}

}  // namespace

PatternTrial::PatternTrial(std::string_view text, std::string_view pattern, std::uint64_t budget)
    : text_(text), budget_(budget), work_(pattern.size()) {
  Parse(pattern);
}

// The items end where the pattern is malformed.
void PatternTrial::Parse(std::string_view pattern) {
  std::vector<std::size_t> open;
  while (!pattern.empty()) {
    Item item;
    std::size_t length = 1;
    if (pattern[0] == '(') {
      item = {.kind = Kind::kOpen, .capture = captures_.size()};
      open.push_back(item.capture);
      captures_.push_back({.is_position = pattern.starts_with("()")});
    } else if (pattern[0] == ')') {
      if (open.empty()) return;
      item = {.kind = Kind::kClose, .capture = open.back()};
      open.pop_back();
    } else if (pattern == "$") {
      item.kind = Kind::kEnd;
    } else if (pattern.starts_with("%b")) {
      if (pattern.size() < 4) return;
      item = {Kind::kBalance, pattern.substr(2, 2)};
      length = 4;
    } else if (pattern.starts_with("%f")) {
      item = {Kind::kFrontier, pattern.substr(2, LengthOfClass(pattern.substr(2)))};
      if (!item.source.starts_with('[')) return;
      length = 2 + item.source.size();
    } else if (pattern.size() > 1 && pattern[0] == '%' && pattern[1] >= '0' && pattern[1] <= '9') {
      item = {.kind = Kind::kBackReference, .capture = static_cast<std::size_t>(pattern[1] - '1')};
      if (item.capture >= captures_.size() || std::ranges::binary_search(open, item.capture)) return;
      length = 2;
    } else {
      length = LengthOfClass(pattern);
      if (length == 0) return;
      item.source = pattern.substr(0, length);
      if (length < pattern.size() && std::string_view("*+-?").find(pattern[length]) != std::string_view::npos)
        item.repetition = pattern[length++];
    }
    items_.push_back(item);
    pattern.remove_prefix(length);
  }
}

void PatternTrial::FindFirst(std::size_t start) {
  while (start <= text_.size() && !MatchAt(start)) ++start;
}

void PatternTrial::FindAll(std::size_t start) {
  for (std::optional<std::size_t> last; start <= text_.size() && work_ <= budget_;) {
    const std::optional<std::size_t> end = MatchAt(start);
    start = end && end != last ? *(last = end) : start + 1;
  }
}

std::optional<std::size_t> PatternTrial::Match(std::size_t index, std::size_t at, int depth) {
  for (; ++work_ <= budget_ && index < items_.size() && depth <= kMaxDepth; ++index) {
    const Item& item = items_[index];
    if (item.repetition == 0) {
      const std::optional<std::size_t> next = Advance(item, at);
      if (!next) return std::nullopt;
      at = *next;
      continue;
    }
    if (!Fits(item, at)) {
      if (item.repetition == '+') return std::nullopt;
      continue;
    }
    const auto rest_at = [&](std::size_t from) { return Match(index + 1, from, depth + 1); };
    if (item.repetition == '?') {
      if (const auto end = rest_at(at + 1)) return end;
      continue;
    }
    if (item.repetition == '-') {
      for (;; ++at) {
        if (const auto end = rest_at(at); end || !Fits(item, at)) return end;
      }
    }
    const std::size_t shortest = item.repetition == '+' ? at + 1 : at;
    while (work_ <= budget_ && Fits(item, at)) ++at;
    for (;; --at) {
      if (const auto end = rest_at(at); end || at == shortest) return end;
    }
  }
  return at;
}

std::optional<std::size_t> PatternTrial::Advance(const Item& item, std::size_t at) {
  const auto past = [&](bool fits, std::size_t length) {
    return fits ? std::optional(at + length) : std::nullopt;
  };
  switch (item.kind) {
    case Kind::kCharacter:
      return past(Fits(item, at), 1);
    case Kind::kOpen:
      return captures_[item.capture].begin = at;
    case Kind::kClose:
      return captures_[item.capture].end = at;
    case Kind::kBackReference: {
      const auto& [begin, end, is_position] = captures_[item.capture];
      work_ += (end - begin) / 16;
      return past(!is_position && text_.substr(at).starts_with(text_.substr(begin, end - begin)),
                  end - begin);
    }
    case Kind::kBalance:
      return SkipBalanced(item.source, at);
    case Kind::kFrontier:
      work_ += 2 * item.source.size();
      return past(!IsInSet(at == 0 ? '\0' : text_[at - 1], item.source) &&
                      IsInSet(at == text_.size() ? '\0' : text_[at], item.source),
                  0);
    case Kind::kEnd:
      break;
  }
  return past(at == text_.size(), 0);
}

std::optional<std::size_t> PatternTrial::SkipBalanced(std::string_view ends, std::size_t at) {
  if (at == text_.size() || text_[at] != ends[0]) return std::nullopt;
  for (std::size_t open = 1; ++at < text_.size(); ++work_) {
    if (text_[at] == ends[1]) {
      if (--open == 0) return at + 1;
    } else if (text_[at] == ends[0]) {
      ++open;
    }
  }
  return std::nullopt;
}

bool PatternTrial::Fits(const Item& item, std::size_t at) {
  work_ += item.source.size();
  if (at == text_.size()) return false;
  if (item.source[0] == '[') return IsInSet(text_[at], item.source);
  if (item.source[0] == '%') return IsInClass(text_[at], item.source[1]);
  return item.source[0] == '.' || item.source[0] == text_[at];
}

}  // namespace carom::script
