// Extended XYZ, with the names of columns that OVITO knows. docs/reference/trajectories.md lists them.
#pragma once

#include "clients/cli/frames/frame.h"
#include "clients/cli/frames/growing_file.h"

namespace carom::cli {

void WriteXyz(const Frame& frame, GrowingFile& file);

}  // namespace carom::cli
