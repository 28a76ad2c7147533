#include "clients/viewer/source/ticket_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <system_error>

namespace carom::viewer {
namespace {

// A file that is this old and has no lock is deleted, whoever it belongs to.
constexpr std::chrono::hours kTicketFileLife{24};

std::filesystem::path TicketFolder() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return std::filesystem::path(state) / "carom/seats";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::filesystem::path(home) / ".local/state/carom/seats" : "";
}

}  // namespace

TicketFile::TicketFile(const std::string& owner)
    : folder_(TicketFolder()), prefix_(fmt::format("{:016x}-", std::hash<std::string>()(owner))) {}

TicketFile::~TicketFile() { Close(); }

std::optional<v1::Ticket> TicketFile::Reclaim(const std::function<bool(const v1::Ticket&)>& fits) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
    Close();
    file_ = entry->path();
    descriptor_ = open(file_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) continue;
    v1::Ticket ticket;
    if (file_.filename().string().starts_with(prefix_) && ticket.ParseFromFileDescriptor(descriptor_) &&
        fits(ticket))
      return ticket;
    const auto written = entry->last_write_time(error);
    if (!error && std::filesystem::file_time_type::clock::now() - written > kTicketFileLife) Remove();
  }
  Close();
  return std::nullopt;
}

void TicketFile::Save(const v1::Ticket& ticket) {
  Remove();
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) return;
  // The key is a secret, and mkostemp lets nobody else read the file.
  std::string name = folder_ / (prefix_ + "XXXXXX");
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  file_ = name;
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 || !ticket.SerializeToFileDescriptor(descriptor_)) Remove();
}

void TicketFile::Remove() {
  if (descriptor_ >= 0) unlink(file_.c_str());
  Close();
}

void TicketFile::Close() {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = -1;
}

}  // namespace carom::viewer
