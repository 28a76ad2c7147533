// Changes to an input that leave enough of its structure for it to get past the parser.
#pragma once

#include <google/protobuf/message.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace carom::fuzz {

// The same seed makes the same changes.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  [[nodiscard]] std::size_t Below(std::size_t bound) { return random_() % bound; }
  [[nodiscard]] bool OneIn(std::size_t count) { return Below(count) == 0; }

  // With libFuzzer's own mutations.
  static void ChangeBytes(std::string& bytes);
  [[nodiscard]] std::uint64_t ChangeInteger(std::uint64_t value);
  // Sets, clears, repeats or alters one field, at any depth.
  void ChangeMessage(google::protobuf::Message& message);

  // As a message of that type, and now and then as bytes.
  template <typename Message>
  void ChangeSerialized(std::string& bytes) {
    Message message;
    if (OneIn(16) || !message.ParseFromString(bytes)) return ChangeBytes(bytes);
    ChangeMessage(message);
    bytes = Serialize(message);
  }

  // Drops, repeats or moves one of the items from `first` on. There must be one.
  template <typename Item>
  void Rearrange(std::vector<Item>& items, std::size_t first = 0) {
    const std::size_t from = first + Below(items.size() - first);
    const Item item = items[from];
    const std::size_t kind = Below(3);
    if (kind != 0) items.erase(items.begin() + from);
    if (kind != 1) items.insert(items.begin() + first + Below(items.size() - first + 1), item);
  }

 private:
  using Field = google::protobuf::FieldDescriptor;
  struct FieldRef {
    google::protobuf::Message* message;
    const Field* field;
  };

  template <typename Value>
  Value Pick(std::initializer_list<Value> choices) {
    return choices.begin()[Below(choices.size())];
  }

  [[nodiscard]] static std::string Serialize(const google::protobuf::Message& message);
  void Survey(google::protobuf::Message& message);
  void Grow(google::protobuf::Message& message);
  void ChangeField(google::protobuf::Message& message, const Field& field);
  void ChangeValue(google::protobuf::Message& message, const Field& field, int index);
  [[nodiscard]] double ChangeReal(double value);
  [[nodiscard]] std::string ChangeText(std::string text, const Field& field);

  std::minstd_rand random_;
  // Of the message that is being changed.
  std::vector<google::protobuf::Message*> parts_;
  std::vector<FieldRef> set_fields_;
  std::vector<std::string> names_;
};

// Puts the changed input in the place of libFuzzer's, and returns its size. One that is too long is dropped.
std::size_t Deliver(const std::string& changed, std::uint8_t* data, std::size_t size, std::size_t max_size);

// All of LLVMFuzzerCustomMutator, for an input that is a Row of plain bytes.
std::size_t MutateRow(std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned seed);

}  // namespace carom::fuzz
