#include "server/runtime/clock.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>
#include <utility>

#include "server/runtime/time_slice.h"

namespace carom::server {

namespace {

namespace asio = boost::asio;

// Deadlines that are closer together than this share a wake-up, and so do the workers and the network thread
// after it. With hundreds of sessions, waking for each would take a sixth of the server's time.
constexpr std::chrono::milliseconds kLeastGap{1};

class SystemClock final : public Clock {
 public:
  ~SystemClock() override { Stop(); }

  [[nodiscard]] TimePoint Now() const override { return SteadyClock::now(); }
  [[nodiscard]] WallTime WallNow() const override { return std::chrono::system_clock::now(); }

  void CallAt(TimePoint deadline, std::function<void()> callback) override {
    const auto timer = std::make_shared<asio::steady_timer>(context_, deadline);
    timer->async_wait([timer, call = std::move(callback)](const boost::system::error_code& error) {
      if (!error) call();
    });
  }

  void Stop() override {
    context_.stop();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void Run() {
    ShortenTimeSlice();
    while (context_.run_one() != 0) {
      const TimePoint woke = SteadyClock::now();
      context_.poll();
      std::this_thread::sleep_until(woke + kLeastGap);
    }
  }

  asio::io_context context_;
  asio::executor_work_guard<asio::io_context::executor_type> work_ = asio::make_work_guard(context_);
  std::thread thread_{[this] { Run(); }};
};

}  // namespace

std::shared_ptr<Clock> MakeSystemClock() { return std::make_shared<SystemClock>(); }

}  // namespace carom::server
