// Keeps the ticket to a seat on disk, so that a viewer that is started again gets its held seat back.
//
// A viewer locks its file for as long as it runs. So a file without a lock is that of one which crashed or
// could not leave, and a second window never takes the seat of the first. Without a usable folder it keeps
// nothing.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "carom/v1/lobby.pb.h"

namespace carom::viewer {

class TicketFile {
 public:
  // `owner` tells one person on one server from any other.
  explicit TicketFile(const std::string& owner);
  TicketFile(const TicketFile&) = delete;
  TicketFile& operator=(const TicketFile&) = delete;
  // Leaves the file for the next viewer.
  ~TicketFile();

  // Takes over a ticket of this owner's that `fits`, and that no running viewer has. Its place may be gone.
  [[nodiscard]] std::optional<v1::Ticket> Reclaim(const std::function<bool(const v1::Ticket&)>& fits);
  void Save(const v1::Ticket& ticket);
  void Remove();

 private:
  void Close();

  std::filesystem::path folder_;
  std::string prefix_;
  std::filesystem::path file_;
  int descriptor_ = -1;  // Holds the lock.
};

}  // namespace carom::viewer
