// The core's Predictor for src/lib/player/predictor.ts. Each instance of the module is one predictor.
//
// Numbers cross as arrays of doubles. What a function returns lasts until the next call.
#include "server/core/prediction/predictor.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clients/web/wasm/exports.h"

// In seconds.
CAROM_IMPORT("now") double Now();

namespace carom::prediction {
namespace {

Predictor predictor(&Now);
std::vector<Input> inputs;
Picture picture;
std::vector<double> reply;
std::string text_reply;

// Reads the numbers of an intent in turn. What it leaves out is NaN.
class Numbers {
 public:
  explicit Numbers(const double* first) : next_(first) {}

  double Number() { return *next_++; }
  std::optional<double> MaybeNumber() {
    const double number = Number();
    return std::isnan(number) ? std::nullopt : std::optional(number);
  }
  std::optional<Vec3> MaybeVector() {
    const Vec3 vector{Number(), Number(), Number()};
    return std::isnan(vector.x) ? std::nullopt : std::optional(vector);
  }
  Vec3 Vector() { return MaybeVector().value_or(Vec3{0}); }

 private:
  const double* next_;
};

// The kinds are the numbers of their fields in intent.proto.
Intent ReadIntent(int kind, const std::string& name, physics::ParticleId particle, Numbers numbers) {
  switch (kind) {
    case 1:
      return MoveIntent{name, numbers.MaybeVector(), numbers.MaybeVector(), numbers.Number()};
    case 2:
      return SpawnIntent{name, numbers.MaybeVector(), numbers.Vector()};
    case 3:
      return StrikeIntent{particle, numbers.Vector(), numbers.Vector()};
    case 4:
      return PlaceIntent{particle, numbers.Vector()};
    case 5:
      return SteerIntent{name, numbers.Vector(), numbers.Vector()};
    default:
      return DriveIntent{name, numbers.MaybeNumber(), numbers.Number()};
  }
}

void Put(const Vec3& vector) { reply.insert(reply.end(), {vector.x, vector.y, vector.z}); }
void Put(const geometry::Quaternion& turn) { reply.insert(reply.end(), turn.begin(), turn.end()); }
void Put(auto number) { reply.push_back(static_cast<double>(number)); }
void PutEach(const auto&... values) { (Put(values), ...); }

// A reply begins with how many numbers follow.
void BeginReply() { reply.assign(1, 0); }
const double* FinishReply() {
  reply.front() = static_cast<double>(reply.size() - 1);
  return reply.data();
}

}  // namespace

CAROM_EXPORT("openStream") std::uint64_t OpenStream() { return predictor.OpenStream(); }

// Returns whether there is a request. Its value is then that of openStream.
CAROM_EXPORT("takeRequest") bool TakeRequest() { return predictor.TakeRequest().has_value(); }

CAROM_EXPORT("receive") void Receive(const char* bytes, std::size_t size) {
  predictor.Receive({bytes, size});
}

// Their hashes, each followed by a space, and then a zero byte.
CAROM_EXPORT("missingMeshes") const char* MissingMeshes() {
  text_reply.clear();
  for (const std::string& hash : predictor.missing_meshes()) text_reply += hash + ' ';
  return text_reply.c_str();
}

CAROM_EXPORT("addMesh")
void AddMesh(const char* hash, std::size_t hash_size, const double* vertices, std::size_t vertex_numbers,
             const std::uint32_t* triangles, std::size_t indices) {
  predictor.AddMesh({hash, hash_size}, {vertices, vertices + vertex_numbers},
                    {triangles, triangles + indices});
}

CAROM_EXPORT("addInput")
void AddInput(std::uint64_t sequence, std::uint64_t tick, int kind, std::uint64_t particle, const char* name,
              std::size_t name_size, const double* numbers, std::size_t /*count*/) {
  inputs.push_back(
      {sequence, tick, ReadIntent(kind, {name, name_size}, physics::ParticleId{particle}, Numbers(numbers))});
}

// Takes the inputs that have been added since the last call.
CAROM_EXPORT("expect") void Expect() {
  predictor.Expect(inputs);
  inputs.clear();
}

CAROM_EXPORT("display")
const double* Display(double now, double behind, double ahead, double ticks_per_second) {
  if (!predictor.Display({now, behind, ahead, ticks_per_second}, picture)) return nullptr;
  BeginReply();
  PutEach(picture.tick, picture.balls.size());
  for (const auto& [id, state, radius, color, group, orientation] : picture.balls)
    PutEach(id, radius, color, group, state.position, state.velocity, state.spin);
  Put(picture.colliders.size());
  for (const auto& [id, pose, velocity, angular_velocity, pivot] : picture.colliders)
    PutEach(id, pose.position(), pose.orientation(), velocity, angular_velocity);
  return FinishReply();
}

CAROM_EXPORT("previewStrike")
const double* PreviewStrike(double ahead, double seconds, std::uint64_t particle, const double* first,
                            std::size_t /*count*/) {
  Numbers numbers(first);
  const Preview* preview = predictor.PreviewStrike(
      {physics::ParticleId{particle}, numbers.Vector(), numbers.Vector()}, ahead, seconds);
  if (preview == nullptr) return nullptr;
  BeginReply();
  PutEach(preview->is_complete, preview->courses.size());
  for (const auto& [id, radius, generation, points] : preview->courses) {
    PutEach(id, radius, generation, points.size());
    for (const Vec3& point : points) Put(point);
  }
  return FinishReply();
}

CAROM_EXPORT("figures") const double* Figures() {
  const auto& [rollbacks, mismatches, overloads, correction] = predictor.figures();
  BeginReply();
  PutEach(rollbacks, mismatches, overloads, correction);
  return FinishReply();
}

}  // namespace carom::prediction
