// Packs the updates of one frame.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/codec/layout.h"
#include "proto/codec/update.h"

namespace carom::codec {

class Encoder {
 public:
  // Give the rules in a keyframe, and when they have changed.
  explicit Encoder(const std::optional<Rules>& rules);

  // Slots must ascend, and numbers must be within kMaxValue.
  void Add(const Update& update);

  // At least one chunk, each under kChunkBytes. A frame with nothing in it is one empty chunk.
  [[nodiscard]] std::vector<std::string> Finish() &&;

 private:
  struct Block {
    std::uint32_t first_slot = 0;
    std::uint32_t last_slot = 0;
    std::uint32_t columns = 0;  // A bit for each that its updates have.
    std::size_t count = 0;
    std::vector<std::int64_t> values;  // Row by row, so that a small frame takes one allocation.
  };

  void StartChunk(const std::optional<Rules>& rules);
  void Flush(Block& block);

  // Updates that use the same columns share a block, so that none pays for another's: one block for
  // each motion, with and without an identity, and with and without spin.
  std::array<Block, 16> blocks_;
  std::vector<std::string> chunks_;
  std::size_t chunk_updates_ = 0;
};

}  // namespace carom::codec
