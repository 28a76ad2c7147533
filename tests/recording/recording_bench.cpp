// Measures a recording: carom-recording-bench FILE.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <random>

#include "clients/cpp/recording/playback.h"

namespace {

constexpr int kSeeks = 40;

// Of processor time.
double Milliseconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void Measure(const char* file) {
  using namespace carom;
  std::optional<recording::Recording> opened;
  const double opening = Milliseconds([&] { opened.emplace(file); });
  const auto length = static_cast<double>(opened->length());
  recording::Playback playback(*opened);
  double particle_ticks = 0;
  const double playing = Milliseconds([&] {
    for (std::uint64_t tick = 0; tick <= opened->length(); ++tick) {
      playback.Seek(static_cast<double>(tick));
      particle_ticks += static_cast<double>(playback.status().info.particle_count());
    }
  });

  std::mt19937 random(1);
  std::vector<double> seeks;
  client::Snapshot snapshot;
  for (int i = 0; i < kSeeks; ++i) {
    recording::Playback fresh(*opened);
    seeks.push_back(Milliseconds([&] {
      fresh.Seek(std::uniform_real_distribution(0.0, length)(random));
      fresh.Sample(snapshot);
    }));
  }
  std::ranges::sort(seeks);
  const auto bytes = static_cast<double>(std::filesystem::file_size(file));
  std::printf("%.1f s, %zu keyframes, %.0f bytes: %.1f kB/s, %.3f B/particle-tick\n", opened->seconds(),
              opened->chapters().size(), bytes, bytes / opened->seconds() / 1e3, bytes / particle_ticks);
  std::printf("open %.2f ms, play %.4f ms a tick, seek %.1f ms (median) and %.1f ms (slowest of %d)\n",
              opening, playing / length, seeks[kSeeks / 2], seeks.back(), kSeeks);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: carom-recording-bench FILE");
  Measure(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
