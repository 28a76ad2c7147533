#include "proto/token.h"

#include <jwt.h>
#include <openssl/err.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "proto/key_file.h"

namespace carom {
namespace {

using nlohmann::json;
using std::chrono::seconds;
using std::chrono::sys_seconds;
using Jwt = std::unique_ptr<jwt_t, decltype(&jwt_free)>;

// RFC 7518 asks for a key as long as the hash.
constexpr std::size_t kLeastSecretBytes = 32;
constexpr std::size_t kMaxNameBytes = 64;
constexpr std::size_t kMaxSubjectBytes = 256;
// The year 2200. A later time is one in milliseconds, which would never expire.
constexpr double kLatestTime = 7'258'118'400;
// For a backend that sets "nbf" to the present, on a clock that runs ahead.
constexpr seconds kClockSkew{60};
constexpr std::string_view kAudience = "carom";
constexpr std::string_view kWordCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";

[[noreturn]] void RefuseClaim(const std::string& claim, const std::string& rule) {
  throw BadToken("the token's \"" + claim + "\" must be " + rule);
}

const unsigned char* BytesOf(const std::string& key) {
  return reinterpret_cast<const unsigned char*>(key.data());
}

std::string TakeText(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  if (text == nullptr) throw BadToken("the token cannot be encoded");
  return text;
}

// Takes UTF-8, in which the C1 controls are 0xc2 and then a byte below 0xa0.
bool HasControlCharacter(std::string_view text) {
  unsigned char before = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7f || (before == 0xc2 && byte < 0xa0)) return true;
    before = byte;
  }
  return false;
}

std::string ReadText(const json& payload, const char* claim, std::size_t max_bytes) {
  const json value = payload.value(claim, json());
  if (value.is_null()) return "";
  const auto* text = value.get_ptr<const std::string*>();
  if (text == nullptr || text->size() > max_bytes || HasControlCharacter(*text)) {
    RefuseClaim(claim, "text of at most " + std::to_string(max_bytes) + " bytes, with no control characters");
  }
  return *text;
}

sys_seconds ReadTime(const json& payload, const char* claim) {
  const json value = payload.value(claim, json());
  if (!value.is_number() || value < 0 || value > kLatestTime) {
    RefuseClaim(claim, "a time before the year 2200, in seconds since 1970");
  }
  return sys_seconds(seconds(value.get<seconds::rep>()));
}

Claims ReadClaims(const json& payload) {
  if (!payload.is_object()) throw BadToken("the token's claims must be a JSON object");
  Claims claims{.role = ReadText(payload, "role", kMaxNameBytes),
                .session = ReadText(payload, "session", kMaxNameBytes),
                .expires = ReadTime(payload, "exp"),
                .subject = ReadText(payload, "sub", kMaxSubjectBytes),
                .name = ReadText(payload, "name", kMaxNameBytes)};
  if (claims.role != "admin" && claims.role != "player" && claims.role != "viewer") {
    RefuseClaim("role", "admin, player or viewer");
  }
  const auto fits_name = [](char c) { return c == '~' || kWordCharacters.find(c) != std::string_view::npos; };
  if (claims.session != "*" && (claims.session.empty() || !std::ranges::all_of(claims.session, fits_name))) {
    RefuseClaim("session", "the name of a session or a game, or \"*\"");
  }
  return claims;
}

// Null unless the key has signed the token with HS256.
Jwt Decode(const std::string& token, const std::string& key) {
  jwt_t* decoded = nullptr;
  const int error = jwt_decode(&decoded, token.c_str(), BytesOf(key), static_cast<int>(key.size()));
  Jwt jwt(decoded, jwt_free);
  if (error == 0 && jwt_get_alg(decoded) == JWT_ALG_HS256) return jwt;
  // What libjwt leaves in OpenSSL's queue would fail the next TLS read on this thread.
  ERR_clear_error();
  return {nullptr, jwt_free};
}

}  // namespace

Secret::Secret(std::string_view saved) {
  const std::string_view bare = TrimSavedText(saved);
  if (bare.size() < kLeastSecretBytes) {
    throw std::runtime_error("is shorter than " + std::to_string(kLeastSecretBytes) +
                             " bytes: make one with `openssl rand -hex 32`");
  }
  const std::size_t start = bare.data() - saved.data();
  const std::string head(saved.substr(0, start));
  const std::string tail(saved.substr(start + bare.size()));
  std::string tail_in_text_mode = tail;
  std::erase(tail_in_text_mode, '\r');
  for (const std::string& before : {std::string(), head}) {
    for (const std::string& after : {std::string(), tail, tail_in_text_mode}) {
      const std::string key = std::string(before).append(bare).append(after);
      if (std::ranges::find(keys_, key) == keys_.end()) keys_.push_back(key);
    }
  }
}

std::string Secret::Issue(const Claims& claims) const try {
  json payload{
      {"role", claims.role}, {"session", claims.session}, {"exp", claims.expires.time_since_epoch().count()}};
  if (!claims.subject.empty()) payload["sub"] = claims.subject;
  if (!claims.name.empty()) payload["name"] = claims.name;
  ReadClaims(payload);

  jwt_t* made = nullptr;
  if (jwt_new(&made) != 0) throw std::bad_alloc();
  const Jwt jwt(made, jwt_free);
  if (jwt_add_grants_json(made, payload.dump().c_str()) != 0 ||
      jwt_set_alg(made, JWT_ALG_HS256, BytesOf(keys_[0]), static_cast<int>(keys_[0].size())) != 0) {
    throw BadToken("the token cannot be encoded");
  }
  return TakeText(jwt_encode_str(made));
} catch (const json::type_error&) {
  throw BadToken("the token's text must be UTF-8");
}

Claims Secret::Verify(std::string_view token, std::chrono::system_clock::time_point now) const {
  if (token.size() > kMaxTokenBytes || token.find_first_not_of(kWordCharacters) != std::string_view::npos ||
      std::ranges::count(token, '.') != 2) {
    throw BadToken("the token is not a JWT of at most " + std::to_string(kMaxTokenBytes) + " characters");
  }
  Jwt jwt(nullptr, jwt_free);
  for (auto key = keys_.begin(); !jwt && key != keys_.end(); ++key) jwt = Decode(std::string(token), *key);
  if (!jwt) throw BadToken("the token is not signed with HS256 and this server's secret");

  const json payload =
      json::parse(TakeText(jwt_get_grants_json(jwt.get(), nullptr)), nullptr, /*allow_exceptions=*/false);
  Claims claims = ReadClaims(payload);
  if (now >= claims.expires) throw BadToken("the token has expired");
  if (payload.contains("nbf") && now + kClockSkew < ReadTime(payload, "nbf")) {
    throw BadToken("the token is not valid yet");
  }
  // Iterating a lone string gives the string itself.
  if (const auto audience = payload.find("aud");
      audience != payload.end() &&
      std::find(audience->begin(), audience->end(), kAudience) == audience->end()) {
    RefuseClaim("aud", "\"carom\", or absent");
  }
  return claims;
}

std::optional<Secret> FindSecret(const std::string& file) try {
  if (!file.empty()) return Secret(ReadKeyFile(file));
  // An empty one is refused: it is what is left of a script that failed to fetch the secret.
  if (const char* variable = std::getenv(kSecretVariable)) return Secret(variable);
  return std::nullopt;
} catch (const std::runtime_error& error) {
  throw std::runtime_error((file.empty() ? "CAROM_SECRET " : "--secret-file: the file ") +
                           std::string(error.what()));
}

}  // namespace carom
