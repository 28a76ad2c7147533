#include "server/broadcast/exact_feed.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "server/core/commands/announce.h"
#include "server/core/commands/plan_act.h"
#include "server/core/geometry/shape.h"

namespace carom::server {
namespace {

// The log keeps between half of this and all of it. A stream that needs more gets the world again.
constexpr std::size_t kMaxLogBytes = std::size_t{32} << 10;
// With the rest of a frame, it must fit in a message.
constexpr std::size_t kMaxKeyframeBytes = std::size_t{1} << 20;
// A stream gets the world at most this often within an epoch, whatever it asks for.
constexpr std::chrono::milliseconds kKeyframeInterval{250};

std::string Encode(const prediction::Record& record) {
  std::string bytes;
  AppendRecord(record, bytes);
  return bytes;
}

}  // namespace

class ExactFeed::Log final : public physics::ChangeListener {
 public:
  explicit Log(MemoryReservation reservation) : reservation_(std::move(reservation)) {}

  void OnChange(const physics::Change& change) override { Append(change); }
  void OnTick() override { AppendTick(prediction::TickDone{}); }
  void OnSkip(physics::Tick ticks) override { AppendTick(prediction::Skipped{ticks}); }

  // As they count for kMaxTicksPerFrame.
  [[nodiscard]] std::uint64_t ticks() const { return ticks_; }
  [[nodiscard]] std::uint64_t end() const { return begin_ + bytes_.size(); }
  // Returns nothing if the records from there on are no longer kept.
  [[nodiscard]] std::optional<std::string_view> From(std::uint64_t position) const {
    return position < begin_ ? std::nullopt
                             : std::optional(std::string_view(bytes_).substr(position - begin_));
  }

 private:
  void AppendTick(const prediction::Record& record) {
    ++ticks_;
    Append(record);
  }

  void Append(const prediction::Record& record) {
    AppendRecord(record, bytes_);
    if (bytes_.size() <= kMaxLogBytes) return;
    const std::size_t dropped = bytes_.size() - kMaxLogBytes / 2;
    begin_ += dropped;
    bytes_ = bytes_.substr(dropped);
  }

  MemoryReservation reservation_;
  std::uint64_t begin_ = 0;
  std::uint64_t ticks_ = 0;
  std::string bytes_;
};

void ExactFeed::Reader::Ask(std::uint64_t version) {
  is_waiting_ = is_wanted_ = version == prediction::kExactVersion;
  log_ = nullptr;
}

std::string ExactFeed::Read(Reader& reader, int seat, std::uint64_t settled, TimePoint now) {
  reader.is_waiting_ = false;
  if (!reader.is_wanted_ || !IsSmallEnough()) {
    reader.log_ = nullptr;
    return {};
  }
  const physics::World& world = simulation_.world();
  const bool follows_on = reader.log_ && reader.epoch_ == simulation_.epoch() &&
                          reader.log_->ticks() - reader.logged_ticks_ <= prediction::kMaxTicksPerFrame;
  std::string bytes;
  if (const auto missed = follows_on ? reader.log_->From(reader.position_) : std::nullopt) {
    bytes = *missed;
  } else if (!AppendKeyframe(reader, now, bytes)) {
    return {};
  }
  reader.position_ = reader.log_->end();
  reader.logged_ticks_ = reader.log_->ticks();

  std::string rights = Encode(RightsOf(seat, simulation_.game(), simulation_.catalog(), world.tick_rate()));
  if (rights != reader.rights_) bytes += reader.rights_ = std::move(rights);
  if (const std::uint64_t rise = settled - std::exchange(reader.settled_, settled); rise != 0)
    AppendRecord(prediction::Settled{rise}, bytes);
  AppendAnnouncement(reader, bytes);
  AppendRecord(prediction::ChecksumOf(world), bytes);
  return bytes;
}

bool ExactFeed::AppendKeyframe(Reader& reader, TimePoint now, std::string& bytes) {
  const std::uint64_t epoch = simulation_.epoch();
  reader.log_ = nullptr;
  reader.is_waiting_ = now < reader.next_keyframe_ && reader.epoch_ == epoch;
  if (reader.is_waiting_) return false;
  reader.next_keyframe_ = now + kKeyframeInterval;
  reader.epoch_ = epoch;
  AppendRecord(prediction::KeyframeOf(simulation_.world(), epoch), bytes);
  if (bytes.size() > kMaxKeyframeBytes) return false;

  // A reset replaces the world, and the new one has no listener.
  if (!log_ || epoch_ != epoch) {
    MemoryReservation reservation(budget_);
    // A string doubles its room as it grows.
    if (!reservation.TryReserve(2 * kMaxLogBytes)) return false;
    log_ = std::make_shared<Log>(std::move(reservation));
    epoch_ = epoch;
    simulation_.world_to_publish().SetListener(log_);
  }
  reader.log_ = log_;
  reader.rights_.clear();
  reader.settled_ = 0;
  reader.announced_.clear();
  return true;
}

void ExactFeed::AppendAnnouncement(Reader& reader, std::string& bytes) const {
  auto& known = reader.announced_;
  std::erase_if(known, [&](const auto& entry) { return entry.first <= simulation_.world().tick(); });
  const std::size_t known_count = known.size();
  prediction::Announcement announcement;
  for (prediction::TimedChange& timed : AnnouncedChanges(simulation_.catalog(), simulation_.world())) {
    std::pair entry{timed.tick, Encode(timed.change)};
    if (announcement.added.empty() && announcement.kept < known_count && known[announcement.kept] == entry) {
      ++announcement.kept;
      continue;
    }
    known.resize(announcement.kept + announcement.added.size());
    known.push_back(std::move(entry));
    announcement.added.push_back(std::move(timed));
  }
  known.resize(announcement.kept + announcement.added.size());
  if (announcement.kept < known_count || !announcement.added.empty()) AppendRecord(announcement, bytes);
}

bool ExactFeed::IsSmallEnough() {
  const physics::World& world = simulation_.world();
  if (world.particle_count() > prediction::kMaxPredictedParticles ||
      world.slot_count() > prediction::kMaxPredictedSlots ||
      world.colliders().size() > prediction::kMaxPredictedColliders)
    return false;
  if (const SharedBytes& setting = simulation_.Setting();
      std::exchange(setting_, setting).lock() != setting) {
    std::set<const geometry::Shape*> counted;
    triangles_ = 0;
    for (const auto& [id, placed] : world.colliders()) {
      const geometry::Shape& shape = *placed.collider.shape;
      if (shape.IsMesh() && counted.insert(&shape).second) triangles_ += shape.PieceCount();
    }
  }
  return triangles_ <= prediction::kMaxPredictedTriangles;
}

void ExactFeed::Prune() {
  // The feed holds the log, and so does the world until it is reset.
  if (!log_ || log_.use_count() > (epoch_ == simulation_.epoch() ? 2 : 1)) return;
  log_ = nullptr;
  simulation_.world_to_publish().SetListener(nullptr);
}

}  // namespace carom::server
