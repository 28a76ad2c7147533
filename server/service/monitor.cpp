#include "server/service/monitor.h"

#include <prometheus/text_serializer.h>

#include <functional>
#include <utility>

namespace carom::server {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

void AddSample(MetricFamily& family, double value, Labels labels = {}) {
  family.metric.push_back({.label = std::move(labels), .counter = {value}, .gauge = {value}});
}

void AddSessions(const std::vector<v1::SessionInfo>& infos, std::vector<MetricFamily>& families) {
  using Info = v1::SessionInfo;
  const auto add = [&](const char* name, const char* help, MetricType type, auto figure) {
    families.push_back({name, help, type});
    for (const Info& info : infos) {
      AddSample(families.back(), static_cast<double>(std::invoke(figure, info)), {{"session", info.name()}});
    }
  };
  add("carom_session_ticks_total", "Ticks completed in this epoch.", MetricType::Counter, &Info::tick);
  add("carom_session_impacts_total", "Impacts in this epoch.", MetricType::Counter, &Info::impacts);
  add("carom_session_cut_short_total", "Times that a particle ran out of its tick's budget.",
      MetricType::Counter, &Info::cut_short);
  add("carom_session_lost_total", "Particles that left the world's extent.", MetricType::Counter,
      &Info::lost);
  add("carom_session_particles", "Particles.", MetricType::Gauge, &Info::particle_count);
  add("carom_session_viewers", "Open streams.", MetricType::Gauge, &Info::viewer_count);
  add("carom_session_paused", "1 while paused.", MetricType::Gauge, &Info::paused);
  add("carom_session_stalled", "1 while it cannot be stored.", MetricType::Gauge, &Info::stalled);
  add("carom_session_stopped", "1 while the server has it paused, such as for its memory.", MetricType::Gauge,
      [](const Info& info) { return !info.stop_reason().empty(); });
  add("carom_session_overloaded", "1 while slower than its clock asks.", MetricType::Gauge,
      &Info::overloaded);
  add("carom_session_tick_rate", "Ticks per real second, lately.", MetricType::Gauge,
      &Info::measured_tick_rate);
  add("carom_session_tick_seconds", "Time to compute a tick, lately.", MetricType::Gauge,
      &Info::tick_seconds);
}

void AddMemory(const MemoryPools& memory, std::vector<MetricFamily>& families) {
  const auto add = [&](const char* name, const char* help, auto figure) {
    families.push_back({name, help, MetricType::Gauge});
    AddSample(families.back(), static_cast<double>((memory.held.*figure)()), {{"budget", "held"}});
    AddSample(families.back(), static_cast<double>((memory.transit.*figure)()), {{"budget", "transit"}});
  };
  add("carom_memory_used_bytes", "Memory accounted for.", &MemoryBudget::used);
  add("carom_memory_limit_bytes", "Memory that may be accounted for.", &MemoryBudget::capacity);
}

void AddGauge(std::vector<MetricFamily>& families, const char* name, const char* help, std::uint64_t value) {
  families.push_back({name, help, MetricType::Gauge});
  AddSample(families.back(), static_cast<double>(value));
}

}  // namespace

std::vector<v1::SessionInfo> Monitor::SessionInfos() const {
  std::vector<v1::SessionInfo> infos;
  for (const SessionPtr& session : registry_.List()) infos.push_back(session->Info());
  return infos;
}

std::string Monitor::MetricsText(std::size_t connections) const {
  const std::vector<v1::SessionInfo> infos = SessionInfos();
  const SessionRegistry::Counts counts = registry_.counts();
  std::vector<MetricFamily> families = metrics_.registry.Collect();
  AddGauge(families, "carom_sessions", "Sessions.", infos.size());
  AddGauge(families, "carom_meshes", "Meshes and assets held, in use or not.", memory_.meshes.size());
  AddGauge(families, "carom_connections", "gRPC connections and WebSockets.", connections);
  AddGauge(families, "carom_store_bytes", "Size of the store.",
           store_writer_ != nullptr ? store_writer_->store().size_bytes() : 0);
  AddGauge(families, "carom_store_failing", "1 while the store cannot be written.",
           is_store_failing() ? 1 : 0);
  AddGauge(families, "carom_sessions_recovering", "Sessions that are being read from the store.",
           counts.recovering);
  AddGauge(families, "carom_sessions_set_aside", "Sessions that could not be recovered.", counts.set_aside);
  AddMemory(memory_, families);
  AddSessions(infos, families);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace carom::server
