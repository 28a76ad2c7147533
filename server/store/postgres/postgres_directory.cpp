#include "server/store/postgres/postgres_directory.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/store/format.h"

namespace carom::store::postgres {
namespace {

// Short enough that a lease outlasts one stalled connection. A renewal that takes longer than a lease is
// of no use, and each new try looks for a new primary.
constexpr SilenceLimits kRenewalSilenceLimits{.least = std::chrono::seconds(2),
                                              .most = std::chrono::seconds(5)};

Blobs ToArray(std::span<const std::string> names) {
  Blobs array;
  for (const std::string& name : names) array.Add(name);
  return array;
}

std::vector<std::string> ToStrings(const Result& result) {
  std::vector<std::string> strings(result.size());
  for (int i = 0; i < result.size(); ++i) strings[i] = result.Bytes(i, 0);
  return strings;
}

std::vector<MemberId> ToHolders(const Result& result) {
  static_assert(Directory::kFree == 0 && Directory::kOrphan == -1, "as the queries have them");
  std::vector<MemberId> holders(result.size());
  for (int i = 0; i < result.size(); ++i) holders[i] = result.Integer(i, 0);
  return holders;
}

std::vector<Claim> ToClaims(const Result& result) {
  std::vector<Claim> claims(result.size());
  for (int i = 0; i < result.size(); ++i) {
    claims[i] = {
        .id = result.Integer(i, 0), .name = std::string(result.Bytes(i, 1)), .term = result.Unsigned(i, 2)};
  }
  return claims;
}

}  // namespace

std::pair<Integers, Integers> ToArrays(std::span<const Claim> claims) {
  std::pair<Integers, Integers> arrays;
  for (const Claim& claim : claims) {
    arrays.first.Add(claim.id);
    arrays.second.Add(static_cast<std::int64_t>(claim.term));
  }
  return arrays;
}

PostgresDirectory::PostgresDirectory(Database& database, std::function<void(Pool&)> maintenance)
    : maintenance_(std::move(maintenance)),
      renewals_(database, /*most=*/1, /*kept=*/1, kRenewalSilenceLimits),
      monitoring_(database, /*most=*/2, /*kept=*/1),
      names_(database, /*most=*/4, /*kept=*/1) {}

MemberId PostgresDirectory::Join(const std::string& name, const std::string& address,
                                 std::chrono::milliseconds lease) {
  Leave();
  // If this is done twice, the first of the two members gets no names, and is evicted in time.
  return self_id_ =
             monitoring_
                 .Run("SELECT carom.join($1, $2, $3, $4)", {name, address, lease.count(), kFormatVersion})
                 .Integer(0, 0);
}

bool PostgresDirectory::Renew(std::chrono::milliseconds lease, double load, bool is_leaving) {
  return renewals_.Run("SELECT carom.renew($1, $2, $3, $4)", {self_id(), lease.count(), load, is_leaving})
             .Integer(0, 0) != 0;
}

// This and Leave are scripts, so that their caller cannot freeze with another member's locks.
std::vector<std::string> PostgresDirectory::Evict(std::chrono::milliseconds grace,
                                                  std::chrono::milliseconds as_of) {
  monitoring_.CloseSpares();
  names_.CloseSpares();
  maintenance_(monitoring_);
  return ToStrings(
      monitoring_.RunScript(fmt::format("SELECT carom.evict({}, {})", grace.count(), as_of.count())));
}

void PostgresDirectory::Leave() {
  MemberId leaver = self_id();
  if (leaver == 0) return;
  monitoring_.RunScript(fmt::format("SELECT carom.leave({})", leaver));
  self_id_.compare_exchange_strong(leaver, 0);
}

std::optional<std::uint64_t> PostgresDirectory::Reserve(const std::string& name) {
  const Result term = names_.Run("SELECT carom.reserve($1, $2)", {self_id(), name});
  if (term.IsNull(0, 0)) return std::nullopt;
  return term.Unsigned(0, 0);
}

std::vector<std::string> PostgresDirectory::Release(std::span<const std::string> names) {
  return ToStrings(names_.Run("SELECT carom.release($1, $2)", {self_id(), ToArray(names)}));
}

void PostgresDirectory::HandOver(std::span<const Claim> claims) {
  const auto [ids, terms] = ToArrays(claims);
  names_.Run("SELECT carom.hand_over($1, $2, $3)", {self_id(), ids, terms});
}

std::vector<Claim> PostgresDirectory::ClaimOrphans(std::size_t most) {
  const auto limit = static_cast<std::int64_t>(std::min<std::size_t>(most, INT64_MAX));
  // A second try would hide that the first may have taken some.
  return ToClaims(names_.Run("SELECT id, name, term FROM carom.claim_orphans($1, $2) ORDER BY id",
                             {self_id(), limit}, Retry::kNever));
}

std::vector<Claim> PostgresDirectory::Holdings() {
  return ToClaims(names_.Run(
      "SELECT CASE WHEN checkpoint IS NOT NULL THEN id END, name, term FROM carom.sessions WHERE holder = $1",
      {self_id()}));
}

ClusterView PostgresDirectory::ReadView() {
  // The first row has the orphans and the time.
  const Result rows = monitoring_.Run(
      "SELECT id, names, name, CASE WHEN renewed_in = (SELECT carom.instance()) THEN address END, load, "
      "is_leaving, NULL FROM carom.members UNION ALL "
      "SELECT 0, count(*), NULL, NULL, NULL, NULL, floor(extract(epoch FROM now()) * 1000)::bigint "
      "FROM carom.sessions WHERE holder IS NULL ORDER BY id");
  ClusterView view{.orphans = rows.Unsigned(0, 1), .time = std::chrono::milliseconds(rows.Integer(0, 6))};
  for (int i = 1; i < rows.size(); ++i) {
    view.members.push_back({.id = rows.Integer(i, 0),
                            .name = std::string(rows.Bytes(i, 2)),
                            .address = std::string(rows.Bytes(i, 3)),
                            .load = rows.Real(i, 4),
                            .is_leaving = rows.Integer(i, 5) != 0,
                            .names = rows.Unsigned(i, 1)});
  }
  return view;
}

std::vector<MemberId> PostgresDirectory::Locate(std::span<const std::string> names) {
  return ToHolders(
      names_.Run("SELECT (SELECT coalesce(holder, -1) FROM carom.sessions WHERE name = wanted) "
                 "FROM unnest($1::bytea[]) WITH ORDINALITY w (wanted, number) ORDER BY number",
                 {ToArray(names)}));
}

std::vector<MemberId> PostgresDirectory::HoldersUnder(const std::string& prefix) {
  if (prefix.empty()) {
    return ToHolders(
        names_.Run("SELECT id FROM carom.members WHERE names > 0 UNION ALL "
                   "SELECT -1 WHERE EXISTS (SELECT FROM carom.sessions WHERE holder IS NULL) ORDER BY id"));
  }
  // No byte of UTF-8 is as high.
  return ToHolders(names_.Run(
      "SELECT DISTINCT coalesce(holder, -1) FROM carom.sessions WHERE name >= $1 AND name < $2 ORDER BY 1",
      {prefix, prefix + '\xff'}));
}

std::string PostgresDirectory::AgreeOnSecret(const std::string& proposal) {
  names_.Run("INSERT INTO carom.secret (bytes) VALUES ($1) ON CONFLICT DO NOTHING", {proposal});
  const Result secret = names_.Run("SELECT bytes FROM carom.secret");
  if (secret.size() == 0) throw Failure("the cluster's secret was deleted as it was being read");
  return std::string(secret.Bytes(0, 0));
}

std::string PostgresDirectory::LocalAddress() {
  std::string address;
  names_.Use([&](const Connection& connection) { address = connection.LocalAddress(); });
  return address;
}

}  // namespace carom::store::postgres
