// One connection to PostgreSQL, for one thread at a time.
#pragma once

#include <libpq-fe.h>

#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "server/store/postgres/url.h"
#include "server/store/postgres/values.h"
#include "server/store/store.h"

namespace carom::store::postgres {

// The statement may or may not have taken effect.
class Disconnection : public Failure {
 public:
  using Failure::Failure;
};

// The statement has had no effect.
class Deadlock : public Failure {
 public:
  using Failure::Failure;
};

// What it throws has a message of one line.
class Connection {
 public:
  // Refuses a database that cannot be written.
  explicit Connection(const Settings& settings);

  // `sql` is one statement, and a literal: it is prepared once. The result is binary.
  Result Run(const char* sql, std::initializer_list<Argument> arguments = {});
  // One message, which the database runs and commits whether or not this process goes on. The result is that
  // of the last statement, as text.
  Result RunScript(const std::string& sql);

  // False if the database has hung up, as far as that shows without asking it.
  [[nodiscard]] bool SeemsOpen();
  // libpq never shrinks its buffers.
  [[nodiscard]] bool has_large_buffers() const { return has_large_buffers_; }
  [[nodiscard]] std::uint64_t answers() const { return answers_; }
  [[nodiscard]] std::string LocalAddress() const;

 private:
  Result Checked(PGresult* answer);

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
  std::map<const char*, std::string> prepared_;
  std::uint64_t answers_ = 0;
  bool has_large_buffers_ = false;
};

}  // namespace carom::store::postgres
