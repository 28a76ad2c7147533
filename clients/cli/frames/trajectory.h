// Writes a session's frames to files, in the formats that their names ask for.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "clients/cli/frames/frame.h"
#include "clients/cli/frames/growing_file.h"
#include "clients/cli/frames/vtk_series.h"

namespace carom::cli {

// It holds one frame in memory, however many it writes.
class Trajectory {
 public:
  // Throws a UsageError at a name of no known format. No file is touched until there is a frame for it.
  Trajectory(const client::Connection& connection, const std::vector<std::string>& files);

  // The session as it is now. The frame lasts until the next call.
  const Frame& Read(const std::string& session) { return reader_.Read(session); }
  void Write(const Frame& frame);

 private:
  void Open();

  const std::vector<std::filesystem::path> paths_;
  FrameReader reader_;
  std::deque<GrowingFile> xyz_files_;
  std::deque<VtkSeries> vtk_series_;
};

}  // namespace carom::cli
