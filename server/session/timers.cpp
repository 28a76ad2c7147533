#include "server/session/timers.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>
#include <utility>

namespace carom::session {

namespace asio = boost::asio;

struct Timers::Loop {
  asio::io_context context;
  asio::executor_work_guard<asio::io_context::executor_type> work = asio::make_work_guard(context);
  std::thread thread{[this] { context.run(); }};
};

Timers::Timers() : loop_(std::make_unique<Loop>()) {}

Timers::~Timers() { Stop(); }

void Timers::At(TimePoint deadline, std::function<void()> callback) {
  const auto timer = std::make_shared<asio::steady_timer>(loop_->context, deadline);
  timer->async_wait([timer, call = std::move(callback)](const boost::system::error_code& error) {
    if (!error) call();
  });
}

void Timers::Stop() {
  loop_->context.stop();
  if (loop_->thread.joinable()) loop_->thread.join();
}

}  // namespace carom::session
