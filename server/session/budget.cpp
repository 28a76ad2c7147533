#include "server/session/budget.h"

#include <fmt/format.h>

#include <utility>

#include "server/session/status.h"

namespace carom::session {
namespace {

constexpr std::size_t kSmallBytes = std::size_t{64} << 10;

double Mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

thread_local bool may_overdraw = false;

}  // namespace

Budget::Overdraft::Overdraft() { may_overdraw = true; }

Budget::Overdraft::~Overdraft() { may_overdraw = false; }

bool Budget::Overdraft::is_granted() { return may_overdraw; }

void Budget::Take(std::size_t bytes, std::string_view what) {
  std::size_t limit = bytes <= kSmallBytes ? capacity_ : capacity_ - capacity_ / 8;
  if (may_overdraw) limit = capacity_ + capacity_ / 2;
  do {
    std::size_t used = used_;
    while (used + bytes <= limit) {
      if (used_.compare_exchange_weak(used, used + bytes)) return;
    }
  } while (bytes <= limit && reclaim_ && reclaim_());
  throw Refusal(Code::kResourceExhausted,
                fmt::format("the server has too little memory for {}: {} would take {:.1f} MiB more, and "
                            "{:.1f} of {:.1f} MiB are in use (see caromd --memory)",
                            purpose_, what, Mebibytes(bytes), Mebibytes(used_), Mebibytes(limit)));
}

Lease::Lease(Lease&& other) noexcept : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}

Lease& Lease::operator=(Lease&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

void Lease::Reserve(std::size_t bytes, std::string_view what) {
  if (bytes <= bytes_) return;
  budget_->Take(bytes - bytes_, what);
  bytes_ = bytes;
}

void Lease::Settle(std::size_t bytes) noexcept {
  // All threads share the total, so it is worth not touching.
  if (bytes == bytes_) return;
  // Unsigned arithmetic wraps, so this lowers the total as well as it raises it.
  budget_->used_ += bytes - bytes_;
  bytes_ = bytes;
}

}  // namespace carom::session
