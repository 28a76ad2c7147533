#include "server/persistence/journal.h"

#include <fmt/format.h>

#include <utility>

#include "server/persistence/encoding.h"
#include "server/persistence/store_writer.h"

namespace carom::server {
namespace {

// A row ends with the entry that takes it past this, which keeps it far below any database's limit.
constexpr std::size_t kRowBytes = std::size_t{1} << 20;
// What a database spends on a row besides its bytes.
constexpr std::size_t kRowOverheadBytes = 48;

bool Continues(const stored::Entry& before, const stored::Entry& after) {
  return before.has_ticks() && after.has_ticks() &&
         before.ticks().emitters_starved() == after.ticks().emitters_starved();
}

}  // namespace

void Journal::Append(std::vector<JournalEntry>& entries) {
  {
    const std::lock_guard lock(mutex_);
    std::vector<JournalEntry>& waiting = Extend().entries;
    for (JournalEntry& entry : entries) {
      if (!waiting.empty() && Continues(waiting.back().message, entry.message)) {
        waiting.back().message.MergeFrom(entry.message);
      } else {
        waiting.push_back(std::move(entry));
      }
    }
    if (closed_) stretches_.clear();
  }
  entries.clear();
  if (!queued_) store_writer_.Queue(shared_from_this(), Urgency::kNormal);
}

void Journal::Append(stored::Entry entry) {
  std::vector<JournalEntry> entries{{std::move(entry)}};
  Append(entries);
}

void Journal::Append(const CheckpointPtr& checkpoint) {
  ++checkpoints_;
  {
    const std::lock_guard lock(mutex_);
    Extend().checkpoint = checkpoint;
    if (closed_) return stretches_.clear();
  }
  store_writer_.Prepare(shared_from_this(), checkpoint);
}

void Journal::HoldReplyUntilDurable(Outbox& caller) {
  store_writer_.Await(shared_from_this(), HoldUntilDone(caller));
}

void Journal::RequireWorking() const {
  if (damaged_) {
    throw StatusError(Code::kDataLoss,
                      fmt::format("session {} is set aside, since its data in the store is damaged: {}; "
                                  "save it, delete it and restore it",
                                  Quote(claim_.name), damage_));
  }
  store_writer_.RequireWorking();
}

void Journal::Close() {
  checkpoint_ = nullptr;
  const std::lock_guard lock(mutex_);
  closed_ = true;
  stretches_.clear();
}

Journal::Mark Journal::mark() const {
  const std::lock_guard lock(mutex_);
  return mark_;
}

Journal::Stretch& Journal::Extend() {
  if (stretches_.empty() || stretches_.back().checkpoint) stretches_.emplace_back();
  stretches_.back().mark = ++mark_;
  return stretches_.back();
}

bool Journal::Collect(store::Change& change, std::int64_t& checkpoint_room) {
  change.claim = claim_;
  change.is_new = position_ == 0;
  change.family = family_;
  // The session may append as fast as this collects, so it takes no more than there is now.
  const Mark end = mark();
  while (true) {
    AddParts(change, checkpoint_room);
    if (collected_ >= end || (checkpoint_ && checkpoint_->is_required())) break;
    std::unique_lock lock(mutex_);
    // One change has the parts of one checkpoint, so that writing it again is harmless.
    if (stretches_.front().checkpoint && !change.parts.empty()) return true;
    Stretch stretch = std::move(stretches_.front());
    stretches_.pop_front();
    lock.unlock();

    AddRows(stretch, change);
    if (!stretch.checkpoint || !stretch.checkpoint->is_required()) collected_ = stretch.mark;
    if (!stretch.checkpoint) continue;
    if (std::exchange(checkpoint_, std::move(stretch.checkpoint))) --checkpoints_;
    checkpoint_position_ = position_;
    checkpoint_mark_ = stretch.mark;
    bytes_ = 0;
    meshes_.clear();
  }
  return checkpoint_ && checkpoint_->is_prepared();
}

// Even without entries there is a row, so that each checkpoint has a position of its own.
void Journal::AddRows(Stretch& stretch, store::Change& change) {
  auto entry = stretch.entries.begin();
  do {
    ++position_;
    stored::Row row;
    for (std::size_t bytes = 0; entry != stretch.entries.end() && bytes < kRowBytes; ++entry) {
      if (const BatchPtr batch = std::move(entry->batch)) {
        *entry->message.mutable_batch()->mutable_commands() = batch->commands;
        for (const MeshPtr& mesh : batch->meshes) {
          if (!meshes_.insert(mesh->hash()).second) continue;
          change.meshes.push_back(UseOf(mesh, position_));
          bytes_ += mesh->size_bytes();
        }
      }
      bytes += entry->message.ByteSizeLong();
      *row.add_entries() = std::move(entry->message);
    }
    change.rows.push_back({position_, WithChecksum({claim_.id, position_}, row.SerializeAsString())});
    bytes_ += change.rows.back().bytes.size() + kRowOverheadBytes;
  } while (entry != stretch.entries.end());
}

void Journal::AddParts(store::Change& change, std::int64_t& room) {
  if (!checkpoint_ || !checkpoint_->is_prepared()) return;
  if (!checkpoint_->AddParts(checkpoint_position_, change, room)) return;
  collected_ = std::max(collected_.load(), checkpoint_mark_);
  checkpoint_ = nullptr;
  --checkpoints_;
}

}  // namespace carom::server
