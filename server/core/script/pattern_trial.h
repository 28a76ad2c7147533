// Counts the work that Lua's pattern matcher is about to do, since no hook can interrupt it.
//
// A bound from the pattern alone would be so high that an ordinary one failed on a long message. So this
// takes the same turns as the matcher does, and gives up at a budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace carom::script {

class PatternTrial {
 public:
  // The pattern comes without its anchor. It may be malformed: Lua then raises its error with less work.
  PatternTrial(std::string_view text, std::string_view pattern, std::uint64_t budget);

  // Returns where a match from `start` ends. Past the budget, everything matches.
  std::optional<std::size_t> MatchAt(std::size_t start) { return Match(0, start, 0); }
  // Both are as Lua's searches, and end at the budget.
  void FindFirst(std::size_t start);
  void FindAll(std::size_t start);
  // In characters of the text and the pattern that were looked at.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  enum class Kind : std::uint8_t { kCharacter, kOpen, kClose, kBackReference, kBalance, kFrontier, kEnd };
  struct Item {
    Kind kind = Kind::kCharacter;
    std::string_view source;  // A class or a set, or the two characters of a balance.
    char repetition = 0;
    std::size_t capture = 0;
  };
  struct Capture {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool is_position = false;
  };

  void Parse(std::string_view pattern);
  std::optional<std::size_t> Match(std::size_t index, std::size_t at, int depth);
  // For an item that can match in only one way.
  std::optional<std::size_t> Advance(const Item& item, std::size_t at);
  std::optional<std::size_t> SkipBalanced(std::string_view ends, std::size_t at);
  bool Fits(const Item& item, std::size_t at);

  std::string_view text_;
  std::vector<Item> items_;
  std::vector<Capture> captures_;
  std::uint64_t budget_;
  std::uint64_t work_;
};

}  // namespace carom::script
