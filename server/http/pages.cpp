#include "server/http/pages.h"

#include <prometheus/text_serializer.h>

#include <vector>

#include "server/access/gate.h"
#include "server/session/host.h"

namespace carom::http {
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
      AddSample(families.back(), static_cast<double>((info.*figure)()), {{"session", info.name()}});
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
  add("carom_session_overloaded", "1 while slower than its clock asks.", MetricType::Gauge,
      &Info::overloaded);
  add("carom_session_tick_rate", "Ticks per real second, lately.", MetricType::Gauge,
      &Info::measured_tick_rate);
  add("carom_session_tick_seconds", "Time to compute a tick, lately.", MetricType::Gauge,
      &Info::tick_seconds);
}

void AddMemory(const session::Resources& resources, std::vector<MetricFamily>& families) {
  const auto add = [&](const char* name, const char* help, auto figure) {
    families.push_back({name, help, MetricType::Gauge});
    AddSample(families.back(), static_cast<double>((resources.held.*figure)()), {{"budget", "held"}});
    AddSample(families.back(), static_cast<double>((resources.transit.*figure)()), {{"budget", "transit"}});
  };
  add("carom_memory_used_bytes", "Memory accounted for.", &session::Budget::used);
  add("carom_memory_limit_bytes", "Memory that may be accounted for.", &session::Budget::capacity);
}

std::string MetricsText(session::Host& host, const access::Ledger& ledger) {
  const std::vector<v1::SessionInfo> infos = host.SessionInfos();
  std::vector<MetricFamily> families = host.resources().metrics.registry.Collect();
  families.push_back({"carom_sessions", "Sessions.", MetricType::Gauge});
  AddSample(families.back(), static_cast<double>(infos.size()));
  families.push_back({"carom_meshes", "Meshes held, in use or not.", MetricType::Gauge});
  AddSample(families.back(), static_cast<double>(host.resources().meshes.size()));
  families.push_back({"carom_connections", "Connections to the gRPC port.", MetricType::Gauge});
  AddSample(families.back(), static_cast<double>(ledger.connection_count()));
  AddMemory(host.resources(), families);
  AddSessions(infos, families);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace

std::optional<Page> FindPage(std::string_view path, std::string_view authorization, session::Host& host,
                             access::Gate& gate) {
  if (path != "/healthz" && path != "/metrics") return std::nullopt;
  gate.AdmitPage(path, authorization);
  if (path == "/healthz") return Page{"text/plain; charset=utf-8", "ok\n"};
  return Page{"text/plain; version=0.0.4; charset=utf-8", MetricsText(host, gate.ledger())};
}

}  // namespace carom::http
