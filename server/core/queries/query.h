// Answers queries.
#pragma once

#include <cstdint>
#include <optional>

#include "carom/v1/sessions.pb.h"
#include "server/core/commands/catalog.h"
#include "server/core/physics/queries.h"

namespace carom {

// The checks that need only the request. Each throws a StatusError that names the field.
void CheckQuery(const v1::Query& query, const Checker& checker);
void ValidateQueries(const v1::QueryRequest& request);

// For one thread, and for as long as the world does not change.
class QueryAnswerer {
 public:
  QueryAnswerer(const physics::World& world, const Catalog& catalog)
      : world_(world), catalog_(catalog), queries_(world) {}

  // Each takes what is valid, and throws a StatusError at an unknown group. A batch has limits on its work
  // and size.
  [[nodiscard]] v1::Answer Answer(const v1::Query& query, const Checker& checker);
  // Leaves out the epoch.
  [[nodiscard]] v1::QueryResponse Answer(const v1::QueryRequest& request);

  // As in physics::Queries.
  [[nodiscard]] std::uint64_t work() const { return queries_.work(); }

 private:
  const physics::World& world_;
  const Catalog& catalog_;
  physics::Queries queries_;
  std::optional<v1::Totals> totals_;
};

}  // namespace carom
