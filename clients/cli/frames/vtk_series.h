// A ParaView collection: a .pvd file that lists the files of each frame, which lie in a folder beside it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "clients/cli/frames/frame.h"
#include "clients/cli/frames/growing_file.h"

namespace carom::cli {

// A frame has three parts: the particles, the colliders that have stood still so far, and the others. A part
// of colliders that has not changed names its earlier file again. The constructor and Write throw
// files::FileError.
class VtkSeries {
 public:
  // Leaves an earlier series as it is.
  static void CheckWritable(const std::filesystem::path& path);

  // Removes the files of an earlier series of this name.
  explicit VtkSeries(const std::filesystem::path& path);

  void Write(const Frame& frame);

 private:
  struct ColliderPart {
    std::string name;
    std::vector<viewer::SceneObject> objects;
    std::string file;  // Empty before the first frame.
  };

  [[nodiscard]] double TimestepOf(const Frame& frame);
  void Update(ColliderPart& part, std::vector<viewer::SceneObject> objects, const Frame& frame);

  const std::filesystem::path folder_;
  GrowingFile index_;
  std::uint64_t frames_ = 0;
  double time_offset_ = 0;
  double last_timestep_ = 0;
  viewer::Bounds extent_;  // Of the first frame. A plane is drawn as wide as this.
  ColliderPart fixed_{"colliders"};
  ColliderPart moving_{"moving_colliders"};
};

}  // namespace carom::cli
