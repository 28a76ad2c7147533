#include "server/core/prediction/records.h"

#include "server/core/prediction/archive.h"

namespace carom::prediction {

void AppendRecord(const Record& record, std::string& bytes) { ArchiveWriter(bytes).Write(record); }

bool BeginsWithKeyframe(std::string_view bytes) {
  static_assert(std::is_same_v<std::variant_alternative_t<0, Record>, Keyframe>);
  return bytes.starts_with('\0');
}

std::optional<std::vector<Record>> ReadRecords(std::string_view bytes, const ShapeMaker& make_shape) {
  std::vector<Record> records;
  std::size_t ticks = 0;
  ArchiveReader reader(bytes, make_shape);
  while (!reader.is_at_end()) {
    reader.Read(records.emplace_back(TickDone{}));
    const bool is_tick =
        std::holds_alternative<TickDone>(records.back()) || std::holds_alternative<Skipped>(records.back());
    if (is_tick && ++ticks > kMaxTicksPerFrame) return std::nullopt;
  }
  return reader.has_failed() ? std::nullopt : std::optional(std::move(records));
}

Keyframe KeyframeOf(const physics::World& world, std::uint64_t epoch) {
  Keyframe keyframe{epoch, world.Snapshot()};
  keyframe.world.impulses = {};
  keyframe.world.counters = {};
  return keyframe;
}

}  // namespace carom::prediction
