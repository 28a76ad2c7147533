#include "clients/cli/frames/trajectory.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "clients/cli/frames/xyz.h"
#include "clients/cli/parser/subcommand.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

bool IsVtk(const std::filesystem::path& path) { return files::Lower(path.extension().string()) == ".pvd"; }

}  // namespace

Trajectory::Trajectory(const client::Connection& connection, const std::vector<std::string>& files)
    : paths_(files.begin(), files.end()), reader_(connection, std::ranges::any_of(paths_, IsVtk)) {
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& path : paths_) {
    const std::string extension = files::Lower(path.extension().string());
    Require(
        IsVtk(path) || extension == ".xyz" || extension == ".extxyz",
        "a file that ends in .xyz or .extxyz, or in .pvd for VTK, and not " + files::Quote(path.string()));
    Require(seen.insert(std::filesystem::absolute(path).lexically_normal()).second,
            files::Quote(path.filename().string()) + " only once");
  }
  // A limit on the size of files should be an error like a full disk, not a signal.
  std::signal(SIGXFSZ, SIG_IGN);
}

void Trajectory::Open() {
  // A bad path must not cost the other files what they hold.
  for (const std::filesystem::path& path : paths_) {
    IsVtk(path) ? VtkSeries::CheckWritable(path) : GrowingFile::CheckWritable(path);
  }
  for (const std::filesystem::path& path : paths_) {
    if (IsVtk(path)) {
      vtk_series_.emplace_back(path);
    } else {
      xyz_files_.emplace_back(path);
    }
  }
}

void Trajectory::Write(const Frame& frame) {
  if (xyz_files_.empty() && vtk_series_.empty()) Open();
  for (GrowingFile& file : xyz_files_) WriteXyz(frame, file);
  for (VtkSeries& series : vtk_series_) series.Write(frame);
}

}  // namespace carom::cli
