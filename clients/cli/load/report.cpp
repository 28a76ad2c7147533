// The text is written from the JSON, so the two cannot disagree.
#include "clients/cli/load/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "clients/cli/terminal/output.h"

namespace carom::cli::load {
namespace {

using Json = nlohmann::ordered_json;

Json Ratio(double amount, double per) { return per > 0 ? Json(amount / per) : Json(); }

// By nearest rank, so with under 100 samples p99 is the largest.
Json Percentiles(const Samples& unsorted) {
  const Samples samples = Sorted(unsorted);
  const auto at = [&](double share) {
    const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(samples.size())));
    return samples.empty() ? Json() : Json(samples[rank - 1]);
  };
  return {{"count", samples.size()}, {"p50", at(0.5)}, {"p99", at(0.99)}, {"max", at(1)}};
}

double Total(const Result& result, std::uint64_t Counts::*count) {
  double total = 0;
  for (const Counts& client : result.clients) total += static_cast<double>(client.*count);
  return total;
}

// For each client, in a second.
Json Rate(const Result& result, std::uint64_t Counts::*count) {
  const std::uint64_t least = result.clients.empty() ? 0 : std::ranges::min(result.clients, {}, count).*count;
  return {{"mean", Ratio(Total(result, count), result.seconds * static_cast<double>(result.clients.size()))},
          {"min", Ratio(static_cast<double>(least), result.seconds)}};
}

Json SlowestTickRate(const Result& result) {
  if (result.seconds == 0) return {};
  const auto rate = [](const Counts& client) {
    return client.tick_span > 0 ? static_cast<double>(client.ticks) / client.tick_span : 0;
  };
  return rate(std::ranges::min(result.clients, {}, rate));
}

Json LatenessFigures(const Result& result) {
  if (!result.lateness) return {};
  const Lateness& lateness = *result.lateness;
  const auto bound = [&](double share) {
    return std::isinf(lateness.BoundOf(share)) ? Json() : Json(lateness.BoundOf(share));
  };
  return {{"ticks", std::llround(lateness.ticks())},
          {"p50_at_most_seconds", bound(0.5)},
          {"p99_at_most_seconds", bound(0.99)},
          {"share_within_5_ms", lateness.ShareOnTarget()}};
}

Json Figures(Mode mode, const Result& result) {
  const Timings& timings = result.timings;
  Json figures{
      {"mode", mode == Mode::kPlayers ? "players" : (mode == Mode::kViewers ? "viewers" : "latency")},
      {"sessions", result.sessions},
      {"clients", result.clients.size()},
      {"particles", result.particles},
      {"seconds", result.seconds},
      {"slowest_ticks_per_second", SlowestTickRate(result)},
      {"tick_lateness", LatenessFigures(result)},
      {"impacts_per_tick", Ratio(Total(result, &Counts::impacts), Total(result, &Counts::impact_ticks))},
      {"frames_per_second", Rate(result, &Counts::frames)},
      {"decoded_frames", std::llround(Total(result, &Counts::decoded_frames))},
      {"bytes_per_second", Rate(result, &Counts::bytes)},
      {"lag_seconds", Percentiles(timings.lag_seconds)},
      {"reconnects", timings.outage_seconds.size()},
      {"outage_seconds", Percentiles(timings.outage_seconds)},
  };
  if (!result.why_no_lateness.empty()) figures["tick_lateness_missing"] = result.why_no_lateness;
  if (mode == Mode::kPlayers) {
    figures["inputs_per_second"] = Rate(result, &Counts::inputs);
    figures["acks_per_second"] = Rate(result, &Counts::acks);
    figures["ack_seconds"] = Percentiles(timings.ack_seconds);
  } else if (mode == Mode::kLatency) {
    figures["apply_ticks"] = Percentiles(timings.steady.apply);
    figures["input_ticks"] = Percentiles(timings.steady.input);
    figures["apply_ticks_after_idle"] = Percentiles(timings.after_idle.apply);
    figures["input_ticks_after_idle"] = Percentiles(timings.after_idle.input);
  }
  figures["generator_cores"] = Ratio(result.processor_seconds, result.seconds);
  figures["failures"] = Json::array();
  for (const auto& [reason, clients] : result.failures) {
    figures["failures"].push_back({{"clients", clients}, {"reason", reason}});
  }
  return figures;
}

std::string Number(const Json& figure, int decimals, double scale = 1) {
  return figure.is_null() ? "?" : fmt::format("{:.{}f}", scale * figure.get<double>(), decimals);
}

std::string DescribeRate(const Json& rate, std::string_view unit = "a second", double scale = 1) {
  return fmt::format("{} {} for each client, and {} for the slowest", Number(rate["mean"], 2, scale), unit,
                     Number(rate["min"], 2, scale));
}

std::string DescribePercentiles(const Json& percentiles, std::string_view unit, double scale = 1) {
  if (percentiles["count"] == 0) return "no sample";
  return fmt::format("p50 {}, p99 {}, max {} {}, in {}", Number(percentiles["p50"], 2, scale),
                     Number(percentiles["p99"], 2, scale), Number(percentiles["max"], 2, scale), unit,
                     Count(percentiles["count"].get<std::size_t>(), "sample"));
}

std::string DescribeLateness(const Json& lateness) {
  return fmt::format(
      "p50 within {} ms, p99 within {} ms; {}% of {} within 5 ms",
      Number(lateness["p50_at_most_seconds"], 2, 1000), Number(lateness["p99_at_most_seconds"], 2, 1000),
      Number(lateness["share_within_5_ms"], 2, 100), Count(lateness["ticks"].get<std::size_t>(), "tick"));
}

}  // namespace

std::string ReportAsText(Mode mode, const Result& result) {
  const Json figures = Figures(mode, result);
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{:<18}{}\n", name, Printable(value));
  };
  add("load",
      fmt::format("{} in {} of {}, for {:.1f} s", Count(result.clients.size(), "client"),
                  Count(result.sessions, "session"), Count(result.particles, "particle"), result.seconds));
  if (result.seconds > 0) {
    add("ticks", Number(figures["slowest_ticks_per_second"], 2) + " a second in the slowest session");
    add("tick lateness", result.lateness ? DescribeLateness(figures["tick_lateness"])
                                         : "not measured: " + result.why_no_lateness);
    if (mode != Mode::kLatency)
      add("impacts", Number(figures["impacts_per_tick"], 3) + " in a session's tick");
    add("frames", DescribeRate(figures["frames_per_second"]));
    add("bytes", DescribeRate(figures["bytes_per_second"], "kB/s", 1e-3));
    add("lag", DescribePercentiles(figures["lag_seconds"], "ms", 1000));
    if (mode == Mode::kPlayers) {
      add("inputs", DescribeRate(figures["inputs_per_second"]));
      add("acks", DescribeRate(figures["acks_per_second"]));
      add("input to ack", DescribePercentiles(figures["ack_seconds"], "ms", 1000));
    } else if (mode == Mode::kLatency) {
      add("Apply", DescribePercentiles(figures["apply_ticks"], "ticks"));
      add("input", DescribePercentiles(figures["input_ticks"], "ticks"));
      add("Apply after idle", DescribePercentiles(figures["apply_ticks_after_idle"], "ticks"));
      add("input after idle", DescribePercentiles(figures["input_ticks_after_idle"], "ticks"));
    }
    add("reconnects", figures["reconnects"].dump());
    if (figures["reconnects"] > 0) add("outages", DescribePercentiles(figures["outage_seconds"], "s"));
    add("generator", Number(figures["generator_cores"], 2) + " of a core");
  }
  if (result.failures.empty()) add("failures", "none");
  for (const auto& [reason, clients] : result.failures)
    add("failures", Count(clients, "client") + ": " + reason);
  return text;
}

std::string ReportAsJson(Mode mode, const Result& result) {
  // A server's error need not be UTF-8.
  return Figures(mode, result).dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace carom::cli::load
