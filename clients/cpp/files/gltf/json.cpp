#include "clients/cpp/files/gltf/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"

namespace carom::files {
namespace {

using Json = nlohmann::json;

// The parser's messages may hold a whole buffer in base64.
constexpr std::size_t kMaxMessageBytes = 200;

// Some exporters write 3 as 3.0.
bool IsUnsigned(const Json& value) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number >= 0 && number < 0x1p53 && number == std::floor(number);
}

void CheckDepth(const Json& value, std::size_t depth) {
  if (!value.is_structured()) return;
  if (depth > kMaxDocumentDepth)
    throw BadValue(fmt::format("passes the limit of {} levels of nesting", kMaxDocumentDepth));
  for (const Json& child : value) CheckDepth(child, depth + 1);
}

}  // namespace

void ThrowInvalidGltf(std::string_view problem) {
  throw BadValue(fmt::format("is not valid glTF: {}", problem));
}

Json ParseGltfJson(std::string_view text) {
  // Each value but the first follows one of these signs, so they bound the memory that parsing takes.
  const auto count = [&](char sign) -> std::size_t { return std::ranges::count(text, sign); };
  if (count('{') > kMaxDocumentMappings || count('{') + count('[') + count(',') > kMaxDocumentValues) {
    throw BadValue(fmt::format("passes the limit of {} JSON objects or {} values", kMaxDocumentMappings,
                               kMaxDocumentValues));
  }
  try {
    Json root = Json::parse(text);
    CheckDepth(root, 1);
    return root;
  } catch (const Json::exception& fault) {
    const std::string_view message = fault.what();
    const bool is_cut =
        text.starts_with('{') && text[text.find_last_not_of(std::string_view(" \t\r\n\0", 5))] != '}';
    // After the library's code in brackets.
    ThrowInvalidGltf(fmt::format("{}{}", message.substr(message.find("] ") + 2, kMaxMessageBytes),
                                 is_cut ? "; its JSON seems to be cut off" : ""));
  }
}

GltfObject::GltfObject(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {
  if (!value.is_object()) ThrowInvalidGltf((path_.empty() ? "the file" : path_) + " must be an object");
}

bool GltfObject::Has(std::string_view key) const { return value_->contains(key); }

bool GltfObject::IsTrue(std::string_view key) const {
  if (!Has(key)) return false;
  Require(Value(key).is_boolean(), key, "true or false");
  return Value(key).get<bool>();
}

std::size_t GltfObject::Unsigned(std::string_view key, std::optional<std::size_t> fallback) const {
  if (fallback && !Has(key)) return *fallback;
  Require(IsUnsigned(Value(key)), key, "a whole number that is not negative");
  return Value(key).get<std::size_t>();
}

double GltfObject::Number(std::string_view key, double fallback) const {
  if (!Has(key)) return fallback;
  Require(Value(key).is_number(), key, "a number");
  return Value(key).get<double>();
}

const std::string& GltfObject::Text(std::string_view key) const {
  Require(Value(key).is_string(), key, "text");
  return Value(key).get_ref<const std::string&>();
}

GltfObject GltfObject::Object(std::string_view key) const { return {Value(key), PathOf(key)}; }

std::optional<GltfObject> GltfObject::Extension(std::string_view name) const {
  if (!Has("extensions") || !Object("extensions").Has(name)) return std::nullopt;
  return Object("extensions").Object(name);
}

std::size_t GltfObject::Length(std::string_view key) const { return List(key).size(); }

GltfObject GltfObject::Entry(std::string_view key, std::size_t index) const {
  const Json& list = List(key);
  if (index >= list.size()) throw BadValue(fmt::format("refers to {}[{}], which is not there", key, index));
  return {list[index], fmt::format("{}[{}]", PathOf(key), index)};
}

std::vector<std::string> GltfObject::Texts(std::string_view key) const {
  const Json& list = List(key);
  Require(std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string)), key, "a list of texts");
  return list.get<std::vector<std::string>>();
}

std::vector<std::size_t> GltfObject::Unsigneds(std::string_view key) const {
  const Json& list = List(key);
  Require(std::all_of(list.begin(), list.end(), IsUnsigned), key,
          "a list of whole numbers that are not negative");
  return list.get<std::vector<std::size_t>>();
}

std::vector<double> GltfObject::Numbers(std::string_view key, std::vector<double> fallback) const {
  const Json& list = List(key);
  if (list.empty()) return fallback;
  Require(std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_number)) &&
              (fallback.empty() || list.size() == fallback.size()),
          key, fallback.empty() ? "a list of numbers" : fmt::format("a list of {} numbers", fallback.size()));
  return list.get<std::vector<double>>();
}

const Json& GltfObject::Value(std::string_view key) const {
  static const Json kAbsent;
  const auto found = value_->find(key);
  return found == value_->end() ? kAbsent : *found;
}

const Json& GltfObject::List(std::string_view key) const {
  static const Json kEmpty = Json::array();
  if (!Has(key)) return kEmpty;
  Require(Value(key).is_array(), key, "a list");
  return Value(key);
}

std::string GltfObject::PathOf(std::string_view key) const {
  return fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key);
}

void GltfObject::Require(bool holds, std::string_view key, std::string_view kind) const {
  if (!holds) ThrowInvalidGltf(fmt::format("{} must be {}", PathOf(key), kind));
}

}  // namespace carom::files
