// A store as plain containers, which also makes up lawful changes to itself.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <utility>

#include "tests/store/fixture.h"

namespace carom::store {

class Model {
 public:
  explicit Model(std::uint64_t seed) : random_(seed) {}

  std::uint64_t Below(std::uint64_t limit) { return random_() % limit; }

  // Each of these has applied what it returns.
  std::vector<Change> NextChanges() {
    std::vector<Change> changes;
    if (sessions_.size() < kSessions) {
      const Claim claim = ClaimOf(++last_id_);
      sessions_[claim.id].claim = claim;
    }
    for (auto& [id, session] : sessions_) {
      if (session.is_new || Below(3) > 0) changes.push_back(NextChange(session));
    }
    return changes;
  }

  std::vector<Claim> NextRemovals() {
    std::vector<Claim> claims;
    for (const auto& [id, session] : sessions_) {
      if (Below(4) == 0) claims.push_back(session.claim);
    }
    for (const Claim& claim : claims) sessions_.erase(claim.id);
    return claims;
  }

  // Takes what ClaimOrphans gave the next server.
  void Restart(const std::vector<Claim>& claims) {
    std::erase_if(sessions_, [](const auto& entry) { return !entry.second.checkpoint; });
    ASSERT_EQ(claims.size(), sessions_.size());
    for (const Claim& claim : claims) {
      Session& session = sessions_.at(claim.id);
      EXPECT_EQ(claim.name, session.claim.name);
      EXPECT_GT(claim.term, session.claim.term);
      session.claim = claim;
      session.unfinished.clear();
    }
  }

  [[nodiscard]] testing::AssertionResult Matches(Store& store) const {
    for (const auto& [id, session] : sessions_) {
      if (session.checkpoint && Contents(store, id) != LinesOf(session)) {
        return testing::AssertionFailure() << "session " << id << " differs";
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  static constexpr std::size_t kSessions = 6;

  struct Session {
    Claim claim;
    bool is_new = true;
    std::uint64_t last_position = 0;
    std::optional<std::uint64_t> checkpoint;
    std::vector<CheckpointPart> parts;
    std::vector<CheckpointPart> unfinished;
    std::map<std::uint64_t, std::string> rows;
    std::map<std::string, std::uint64_t> meshes;
  };

  static std::string MeshBytes(const std::string& hash) { return std::string(6000, hash[0]); }

  static Lines LinesOf(const Session& session) {
    Lines lines;
    for (const auto& [hash, position] : session.meshes)
      lines.push_back("mesh " + hash + " " + MeshBytes(hash));
    for (const CheckpointPart& part : session.parts) {
      lines.push_back("part " + std::to_string(part.position) + "." + std::to_string(part.index) + " " +
                      part.bytes);
    }
    for (const auto& [position, bytes] : session.rows)
      lines.push_back("row " + std::to_string(position) + " " + bytes);
    return lines;
  }

  std::string NextBytes() {
    return std::to_string(random_()) + std::string(Below(2) == 0 ? Below(100) : Below(12'000), '.');
  }

  Change NextChange(Session& session) {
    Change change{.claim = session.claim, .is_new = std::exchange(session.is_new, false)};
    for (std::uint64_t count = Below(8); count > 0; --count) {
      change.rows.push_back({++session.last_position, NextBytes()});
      session.rows[session.last_position] = change.rows.back().bytes;
    }
    if (Below(4) == 0) {
      const std::string hash(1, static_cast<char>('a' + Below(4)));
      change.meshes.push_back(Use(hash, session.last_position, MeshBytes(hash)));
      session.meshes[hash] = session.last_position;
    }
    while (Below(2) == 0) AddPart(session, change);
    return change;
  }

  void AddPart(Session& session, Change& change) {
    const std::uint64_t lowest = session.checkpoint ? *session.checkpoint + 1 : 0;
    if (lowest > session.last_position) return;
    if (Below(6) == 0) session.unfinished.clear();
    const std::uint64_t position = session.unfinished.empty()
                                       ? lowest + Below(session.last_position - lowest + 1)
                                       : session.unfinished[0].position;
    change.parts.push_back(
        {position, static_cast<std::uint32_t>(session.unfinished.size()), Below(3) == 0, NextBytes()});
    session.unfinished.push_back(change.parts.back());
    if (!change.parts.back().is_last) return;
    session.checkpoint = position;
    session.parts = std::exchange(session.unfinished, {});
    std::erase_if(session.rows, [&](const auto& row) { return row.first <= position; });
    std::erase_if(session.meshes, [&](const auto& use) { return use.second < position; });
  }

  std::mt19937_64 random_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Session> sessions_;
};

}  // namespace carom::store
