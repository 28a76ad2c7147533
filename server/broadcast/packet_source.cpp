#include "server/broadcast/packet_source.h"

#include <chrono>
#include <string>

#include "server/broadcast/deferred_frames.h"

namespace carom::server {
namespace {

// After this long, nearly every moving particle would have to be copied again anyway.
constexpr std::chrono::seconds kCopyLifetime{2};
// Viewers wait this long for a session to have spare time, and then get a slice in every tick.
constexpr std::chrono::milliseconds kLongestWait{500};

PacketPtr WithReservation(const PacketPtr& packet, MemoryBudget& budget) {
  std::size_t bytes = 0;
  for (const std::string& chunk : packet->chunks) bytes += chunk.capacity();
  return {std::make_shared<std::pair<PacketPtr, MemoryReservation>>(
              packet, MemoryReservation(budget, bytes, "the frame")),
          packet.get()};
}

}  // namespace

void PacketSource::Update(bool is_paused, bool is_resting) {
  if (is_paused) waiting_since_.reset();
  if (copy_ && (is_paused || executors_.clock->Now() - copy_used_at_ > kCopyLifetime))
    Discard(std::move(copy_));
  // In real time the publisher sees every tick, so that even slow viewers get each bounce's true time.
  if (publisher_ && !is_paused && !is_resting) UpdatePublisher();
}

void PacketSource::Stop() {
  Discard(std::move(copy_));
  Discard(std::move(publisher_));
  waiting_since_.reset();
}

std::optional<PacketSource::Order> PacketSource::OrderPacket(Position& position, NamedView* view,
                                                             FrameCache& cache, FrameWorkBudget& work) {
  if (view != nullptr && cache.is_loader_busy) return std::nullopt;
  UpdatePublisher();
  if (!CompletePublisher(cache, work)) return std::nullopt;
  if (view != nullptr) {
    std::shared_ptr<replication::View> open = view->OpenIn(*publisher_, simulation_);
    if (open != position.view) position = {.view = std::move(open)};
  }
  if (publisher_->publication().NeedsKeyframe(position.version, position.view.get()))
    position.version = replication::kNoVersion;

  const std::pair key{position.view.get(), position.version};
  auto known = cache.orders.find(key);
  if (known == cache.orders.end()) {
    std::optional<Order> order = MakeOrder(position, cache, work);
    if (!order) return std::nullopt;
    known = cache.orders.emplace(key, *std::move(order)).first;
  }
  position.version = publisher_->version();
  return known->second;
}

void PacketSource::UpdatePublisher() {
  const bool continues = publisher_ && published_epoch_ == simulation_.epoch();
  if (continues && published_revision_ == simulation_.revision()) return;
  physics::World& world = simulation_.world_to_publish();
  const double precision = simulation_.catalog().parameters.precision;
  const LongWork long_work(world.slot_count());
  if (continues) {
    publisher_->Update(world, precision);
  } else if (publisher_) {
    Discard(std::move(copy_));
    publisher_->Restart(world, precision, 0);
  } else {
    publisher_ = std::make_shared<replication::Publisher>(world, precision, 0);
  }
  published_revision_ = simulation_.revision();
  published_epoch_ = simulation_.epoch();
}

bool PacketSource::MayRunSlice(const FrameWorkBudget& work) {
  const TimePoint now = executors_.clock->Now();
  if (!waiting_since_) waiting_since_ = now;
  return !work.is_catching_up() || now - *waiting_since_ > kLongestWait;
}

bool PacketSource::CompletePublisher(FrameCache& cache, const FrameWorkBudget& work) {
  if (publisher_->is_complete() || std::exchange(cache.has_extended, true)) return publisher_->is_complete();
  // A small session's viewers never wait.
  if (simulation_.world().slot_count() > FrameWorkBudget::kSliceSlots && !MayRunSlice(work)) return false;
  const LongWork long_work(simulation_.world().slot_count());
  do {
    publisher_->Extend(simulation_.world_to_publish(), simulation_.catalog().parameters.precision,
                       FrameWorkBudget::kSliceSlots);
  } while (!publisher_->is_complete() && work.has_time());
  return publisher_->is_complete();
}

bool PacketSource::UpdateCopy(FrameCache& cache, const FrameWorkBudget& work) {
  if (cache.is_copy_current) return *cache.is_copy_current;
  if (!MayRunSlice(work)) return false;
  const replication::Publication& original = publisher_->publication();
  if (!copy_) copy_ = std::make_shared<Copy>(Copy{MemoryReservation(budget_)});
  copy_used_at_ = executors_.clock->Now();
  copy_->reservation.Reserve(original.bytes(), "a copy of the published paths");
  const LongWork long_work(original.slot_count());
  do {
    cache.is_copy_current = copy_->slices.CatchUp(original, FrameWorkBudget::kSliceSlots);
  } while (!*cache.is_copy_current && work.has_time());
  if (*cache.is_copy_current) waiting_since_.reset();
  return *cache.is_copy_current;
}

std::optional<PacketSource::Order> PacketSource::MakeOrder(const Position& position, FrameCache& cache,
                                                           FrameWorkBudget& work) {
  const physics::Slot slots = simulation_.world().slot_count();
  MemoryBudget& budget = budget_;
  Order order{.keyframe = position.version == replication::kNoVersion};
  const bool is_shared = !order.keyframe && !position.view && position.version + 1 >= publisher_->version();
  if (is_shared || work.TrySpend(slots)) {
    const LongWork long_work(slots);
    order.make = [packet = WithReservation(publisher_->Since(position.version, position.view.get()),
                                           budget)] { return packet; };
    return order;
  }
  if (cache.is_loader_busy || !UpdateCopy(cache, work)) return std::nullopt;
  order.is_deferred = true;
  order.make = Memoize<replication::Packet>([copy = copy_, position, &budget] {
    replication::Packet packet =
        copy->slices.publication().Since(position.version, position.view.get(), replication::Threads::kOne);
    return WithReservation(std::make_shared<const replication::Packet>(std::move(packet)), budget);
  });
  return order;
}

void PacketSource::Discard(std::shared_ptr<void> part) {
  if (part && simulation_.world().slot_count() > FrameWorkBudget::kSliceSlots)
    executors_.loaders.Post([part = std::move(part)] {});
}

}  // namespace carom::server
