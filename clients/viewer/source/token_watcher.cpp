#include "clients/viewer/source/token_watcher.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "proto/key_file.h"
#include "proto/token.h"

namespace carom::viewer {
namespace {

constexpr std::chrono::seconds kTokenFileInterval{1};
constexpr std::size_t kSignatureCharacters = 43;  // Of HS256, in base64url.
constexpr const char* kTokenCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";

std::string ReadToken(const std::string& file) try {
  return std::string(TrimSavedText(ReadKeyFile(file)));
} catch (const std::runtime_error& error) {
  throw std::runtime_error(std::string("the token's file (--token-file) ") + error.what());
}

}  // namespace

TokenWatcher::TokenWatcher(std::string token, std::string file)
    : token_(file.empty() ? std::move(token) : ReadToken(file)),
      file_(std::move(file)),
      claims_(ClaimsOf(std::string(TrimSavedText(token_)))) {}

// A file that is missing or half written is being replaced, so the token before it stays.
bool TokenWatcher::Update() try {
  const auto now = std::chrono::steady_clock::now();
  if (file_.empty() || now < next_read_) return false;
  next_read_ = now + kTokenFileInterval;
  // A pipe can be read only once.
  if (!std::filesystem::is_regular_file(file_)) return false;
  std::string token = ReadToken(file_);
  if (token == token_) return false;
  Claims claims = ClaimsOf(token);
  if (!claims.expires) return false;
  token_ = std::move(token);
  claims_ = std::move(claims);
  return true;
} catch (const std::runtime_error&) {
  return false;
}

std::optional<double> TokenWatcher::seconds_left() const {
  if (!claims_.expires) return std::nullopt;
  return *claims_.expires -
         std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

TokenWatcher::Claims TokenWatcher::ClaimsOf(const std::string& token) {
  const std::size_t start = token.find('.') + 1;
  const std::size_t end = token.rfind('.');
  if (token.size() > kMaxTokenBytes || token.find_first_not_of(kTokenCharacters) != std::string::npos ||
      start == 0 || end < start || token.size() - end - 1 != kSignatureCharacters)
    return {};
  std::string json;
  google::protobuf::Struct payload;
  if (!absl::WebSafeBase64Unescape(token.substr(start, end - start), &json) ||
      !google::protobuf::util::JsonStringToMessage(json, &payload).ok())
    return {};
  auto& fields = *payload.mutable_fields();
  if (!fields["exp"].has_number_value()) return {};
  return {fields["sub"].string_value(), fields["exp"].number_value()};
}

}  // namespace carom::viewer
