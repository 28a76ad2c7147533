#include "clients/cli/terminal/warnings.h"

#include <fmt/format.h>

#include <string>

#include "clients/cli/terminal/output.h"

namespace carom::cli {

void WarnOfShortfalls(const v1::StepReport& report) {
  if (report.cut_short() == 0) return;
  std::string kinds;
  for (const v1::Shortfall& shortfall : report.shortfalls())
    kinds += (kinds.empty() ? ": " : "; ") + shortfall.what();
  Note(fmt::format("carom: warning: work was cut short {}{}", Count(report.cut_short(), "time"), kinds));
}

void WarnOfFailedBatch(const v1::FailedBatch& batch) {
  const std::string id = batch.request_id().empty() ? "" : " (request id " + batch.request_id() + ")";
  Note(Printable(fmt::format("carom: warning: the batch for tick {} was not applied: {}{}", batch.tick(),
                             batch.message(), id)));
}

void WarnOfFurtherFailures(std::uint64_t count) {
  if (count > 0) Note(fmt::format("carom: warning: {} more of the scheduled batches failed", count));
}

void WarnOfOverlap(std::uint64_t overlapping) {
  if (overlapping == 0) return;
  Note(fmt::format("carom: warning: a cloud does not fit in its spread, which leaves {} overlapping others",
                   Count(overlapping, "particle")));
}

}  // namespace carom::cli
