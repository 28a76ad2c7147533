#include "server/session/arrays.h"

#include <fmt/format.h>

#include "server/physics/limits.h"

namespace carom::session {

Columns CheckedColumns(const v1::Selection& selection, const Checker& checker) {
  checker.Entries("groups", selection.groups_size(), physics::kMaxGroups);
  for (const std::string& group : selection.groups()) checker.Name("groups", group);
  Columns columns;
  if (selection.columns().empty()) return columns.set();
  for (const int column : selection.columns()) {
    if (column == v1::Selection::COLUMN_UNSPECIFIED || !v1::Selection::Column_IsValid(column)) {
      checker.Refuse("columns", fmt::format("{} is no column, such as POSITION", column));
    }
    columns.set(column);
  }
  return columns;
}

}  // namespace carom::session
