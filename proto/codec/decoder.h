// Unpacks frames, trusting nothing in them.
#pragma once

#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "proto/codec/update.h"

namespace carom::codec {

class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What the chunks of one frame add up to.
struct Changes {
  std::optional<Rules> rules;
  std::vector<Update> updates;  // In the order sent, which is not that of their slots.

  // Keeps the memory.
  void Clear() {
    rules.reset();
    updates.clear();
  }
};

// Adds one chunk to `changes`. Throws DecodeError, and leaves `changes` as it was, if the chunk is cut
// off or breaks the format. Takes time and memory in proportion to the chunk's length.
void Decode(std::string_view chunk, Changes& changes);

}  // namespace carom::codec
