#include "clients/cli/calls/forces.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"

namespace carom::cli {
namespace {

// The rows of TriangleForceArray and ContactArray.
struct TriangleRow {
  std::uint32_t collider;
  std::uint32_t triangle;
  std::array<double, 3> force;
};

struct ContactRow {
  std::uint64_t particle;
  std::uint64_t other;
  std::array<double, 3> position;
  std::array<double, 3> normal;
  std::array<double, 3> force;
  std::uint32_t collider;
  std::int32_t triangle;
};

static_assert(sizeof(TriangleRow) == 32 && sizeof(ContactRow) == 96);
static_assert(std::endian::native == std::endian::little);

template <typename Row, typename Visit>
void ForEachRow(const std::string& rows, const Visit& visit) {
  for (std::size_t at = 0; at < rows.size(); at += sizeof(Row)) {
    Row row{};
    std::memcpy(&row, rows.data() + at, sizeof(Row));
    visit(row);
  }
}

std::string RowToJson(const TriangleRow& row) {
  return fmt::format(R"({{"collider":{},"triangle":{},"force":[{}]}})", row.collider, row.triangle,
                     fmt::join(row.force, ","));
}

// As in an event, the id of what the particle does not touch is left out.
std::string RowToJson(const ContactRow& row) {
  std::string met = row.other != 0 ? fmt::format(R"("other":{})", row.other)
                                   : fmt::format(R"("collider":{})", row.collider);
  if (row.triangle >= 0) met += fmt::format(R"(,"triangle":{})", row.triangle);
  return fmt::format(R"({{"particle":{},{},"position":[{}],"normal":[{}],"force":[{}]}})", row.particle, met,
                     fmt::join(row.position, ","), fmt::join(row.normal, ","), fmt::join(row.force, ","));
}

template <typename Row>
void PrintRowsAsJson(std::string_view key, const std::string& rows) {
  Print(fmt::format(R"(,"{}":[)", key));
  const char* separator = "\n";
  ForEachRow<Row>(rows, [&](const Row& row) { Print(std::exchange(separator, ",\n") + RowToJson(row)); });
  Print("]");
}

template <typename Vector>
std::string InColumns(const Vector& vector) {
  std::string text;
  // Adding zero turns -0 into 0.
  for (const double number : vector)
    text += fmt::format("{}{:>12.6g}", text.empty() ? "" : " ", number + 0.0);
  return text;
}

}  // namespace

void ForceReport::Add(const v1::GetStateResponse& chunk) {
  colliders_.insert(colliders_.end(), chunk.colliders().begin(), chunk.colliders().end());
  triangle_rows_ += chunk.triangle_forces().rows();
  contact_rows_ += chunk.contacts().rows();
  if (triangle_rows_.size() % sizeof(TriangleRow) != 0 || contact_rows_.size() % sizeof(ContactRow) != 0)
    throw std::runtime_error("the server sent part of a row of forces");
}

void ForceReport::PrintJson(bool with_contacts) const {
  Print(R"(,"colliders":[)");
  const char* separator = "\n";
  for (const v1::ColliderState& collider : colliders_)
    Print(std::exchange(separator, ",\n") + ToJson(collider));
  Print("]");
  if (!triangle_rows_.empty()) PrintRowsAsJson<TriangleRow>("triangle_forces", triangle_rows_);
  if (with_contacts) PrintRowsAsJson<ContactRow>("contacts", contact_rows_);
}

void ForceReport::PrintColliders() const {
  constexpr std::string_view kRow = "{:>8}  {:>38}  {:>38}  {:>38}  {:>9}  {}";
  PrintLine(fmt::format(kRow, "COLLIDER", "POSITION", "FORCE", "TORQUE", "JOINT", "NAME"));
  for (const v1::ColliderState& collider : colliders_) {
    PrintLine(
        fmt::format(kRow, collider.id(), InColumns(collider.position()), InColumns(collider.force()),
                    InColumns(collider.torque()),
                    collider.has_joint_position() ? fmt::format("{:.4g}", collider.joint_position()) : "-",
                    Printable(collider.name())));
  }
}

void ForceReport::PrintContacts() const {
  constexpr std::string_view kRow = "{:>8}  {:>38}  {:>38}  {}";
  PrintLine(fmt::format(kRow, "PARTICLE", "POSITION", "FORCE", "AGAINST"));
  ForEachRow<ContactRow>(contact_rows_, [&](const ContactRow& row) {
    std::string met =
        row.other != 0 ? fmt::format("particle {}", row.other) : fmt::format("collider {}", row.collider);
    if (row.triangle >= 0) met += fmt::format(", triangle {}", row.triangle);
    PrintLine(fmt::format(kRow, row.particle, InColumns(row.position), InColumns(row.force), met));
  });
}

}  // namespace carom::cli
