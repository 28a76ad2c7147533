// An input is a script, which runs in a small game while a seat acts.
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/core/base/status.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/trial.h"
#include "tests/support/from_text.h"

namespace carom::fuzz {
namespace {

constexpr char kGame[] = R"(scene {
  gravity: [0, -10, 0]
  colliders { name: 'room' box { half_extents: [1, 1, 1] } hollow: true }
  colliders { name: 'cup' sphere { radius: 0.3 } sensor: true }
  colliders { name: 'ramp' mesh { vertices: [0, -1, 0, 1, 0, 0, 0, -1, 1] triangles: [0, 1, 2] } }
  colliders { name: 'flap' box { half_extents: [0.2, 0.01, 0.2] } position: [0, 0.6, 0]
              hinge { axis: [0, 0, 1] inertia: 1 motor { max_force: 5 } } }
  particles { group: 'ball' velocity: [30, 0, 7] }
  particles { position: [0.5, 0.5, 0] }
  seats { name: 'red' colliders { name: 'flap' max_angular_speed: 3 } strikes { group: 'ball' max_impulse: 1 rate: 60 }
          places { group: 'ball' } steers { group: 'ball' max_force: 1 max_torque: 1 } messages { rate: 60 } }
  counters { name: 'red' }
})";

constexpr std::array kCommands{"set_players { players { seat: 'red' name: 'Ada' } }",
                               "act { seat: 'red' intent { strike { particle: 1 impulse: [1, 0, 0] } } }",
                               "act { seat: 'red' intent { message: 'go 12' } }"};

// Values that a binding may not expect.
constexpr std::array kValues{
    "nil", "true",    "0",      "-1", "0.5",  "1e308",     "(0/0)", "math.huge", "math.mininteger",
    "''",  "'\\xFF'", "'ball'", "{}", "{{}}", "{1, 2, 3}", "state", "print",     "_G"};

void Play(std::string_view source) {
  std::optional<Trial> trial;
  try {
    auto creation = FromText<v1::CreateSessionRequest>(kGame);
    creation.mutable_scene()->mutable_script()->set_source(std::string(source));
    trial.emplace(SessionSource{MakeScene(std::move(creation), SmallMemory())});
  } catch (const StatusError&) {
    return;
  }
  for (const std::string command : kCommands) {
    trial->Apply(MakeBatch(FromText<v1::ApplyRequest>("commands { " + command + " }"), SmallMemory()));
    trial->Run(2);
  }
  trial->CheckSnapshot();
}

// Into runs of the characters of names and numbers, and runs of all others.
std::vector<std::string> SplitWords(std::string_view source) {
  const auto is_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  std::vector<std::string> runs{""};
  for (const char c : source) {
    if (is_word(c) != (runs.size() % 2 == 1)) runs.emplace_back();
    runs.back() += c;
  }
  return runs;
}

// Changes to bytes seldom compile, so most changes put one word or value in the place of another.
std::string Mutate(std::string source, Mutator& mutator) {
  if (mutator.OneIn(16)) {
    Mutator::ChangeBytes(source);
    return source;
  }
  std::vector<std::string> runs = SplitWords(source);
  const auto any_word = [&]() -> std::string& { return runs[2 * mutator.Below((runs.size() + 1) / 2)]; };
  const std::string replacement = mutator.OneIn(2) ? any_word() : kValues[mutator.Below(kValues.size())];
  any_word() = replacement;
  std::string changed;
  for (const std::string& run : runs) changed += run;
  return changed;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // A request whose text is not UTF-8 does not parse, and so never gets this far.
  const std::string_view source = BytesOf(data, size);
  if (boost::locale::conv::utf_to_utf<char>(std::string(source)) == source) Play(source);
  Require(SmallMemory().transit.used() == 0, "a request gives back its memory");
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  Mutator mutator(seed);
  return Deliver(Mutate(std::string(BytesOf(data, size)), mutator), data, size, max_size);
}

}  // namespace carom::fuzz
