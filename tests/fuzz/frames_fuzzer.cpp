// An input is a row of frames. Each is a byte of flags and ticks, and then one chunk of packed particles.
#include <algorithm>
#include <cmath>

#include "clients/cpp/replica.h"
#include "proto/codec/decoder.h"
#include "proto/codec/encoder.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/row.h"
#include "tests/fuzz/target.h"

namespace carom::fuzz {
namespace {

// The rest of the byte stands for the ticks since the frame before.
constexpr unsigned kKeyframeFlag = 0x80;
// A few bytes can stand for many updates, and the decoder has seen them all by then.
constexpr std::size_t kMostUpdatesFollowed = 1000;

// Small codes count ticks, and the others reach the largest tick there is.
std::uint64_t TicksFor(unsigned code) { return code < 64 ? code : ~std::uint64_t{0} >> (code - 64); }

void CheckRoundTrip(codec::Changes changes) {
  std::ranges::sort(changes.updates, {}, &codec::Update::slot);
  // The decoder takes a slot twice, and the encoder does not.
  const auto repeats = std::ranges::unique(changes.updates, {}, &codec::Update::slot);
  changes.updates.erase(repeats.begin(), repeats.end());

  codec::Encoder encoder(changes.rules);
  for (const codec::Update& update : changes.updates) encoder.Add(update);
  codec::Changes again;
  for (const std::string& chunk : std::move(encoder).Finish()) codec::Decode(chunk, again);
  std::ranges::sort(again.updates, {}, &codec::Update::slot);
  Require(again.rules == changes.rules && again.updates == changes.updates,
          "what was decoded is the same once encoded and decoded again");
}

void CheckSamples(const client::Replica& replica) {
  client::Snapshot snapshot;
  const auto latest = static_cast<double>(replica.latest_tick());
  for (const double tick : {replica.earliest_tick(), latest - 0.5, latest}) replica.Sample(tick, snapshot);
  Require(snapshot.particles.size() == replica.particle_count(), "the latest sample has every particle");
}

void Follow(const Row& frames) {
  client::Replica replica;
  std::uint64_t tick = 0;
  for (const std::string_view frame : frames) {
    if (frame.empty()) continue;
    const auto flags = static_cast<std::uint8_t>(frame.front());
    tick += TicksFor(flags & ~kKeyframeFlag);
    codec::Changes changes;
    try {
      codec::Decode(frame.substr(1), changes);
    } catch (const codec::DecodeError&) {
      Require(!changes.rules && changes.updates.empty(), "a refused chunk adds nothing");
      continue;
    }
    if (changes.updates.size() > kMostUpdatesFollowed) return;
    CheckRoundTrip(changes);
    try {
      replica.Apply({.tick = tick, .keyframe = (flags & kKeyframeFlag) != 0}, changes);
    } catch (const codec::DecodeError&) {
      continue;
    }
    CheckSamples(replica);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Follow(SplitRow(BytesOf(data, size)));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  return MutateRow(data, size, max_size, seed);
}

}  // namespace carom::fuzz
