// The viewer's token: when it expires, and the file from which a fresh one may come.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace carom::viewer {

class TokenWatcher {
 public:
  // The token in the file takes the place of `token`, unless `file` is empty. Throws std::runtime_error if
  // the file cannot be read.
  TokenWatcher(std::string token, std::string file);

  // Call it once a frame. It reads the file once a second, and returns true if that has another token.
  bool Update();

  [[nodiscard]] const std::string& token() const { return token_; }
  [[nodiscard]] const std::string& file() const { return file_; }
  // These two are as the token says. Only the server can check them.
  [[nodiscard]] const std::string& subject() const { return claims_.subject; }
  // By this machine's clock, and below zero once it has expired. Nothing without a token.
  [[nodiscard]] std::optional<double> seconds_left() const;

 private:
  struct Claims {
    std::string subject;
    std::optional<double> expires;  // Seconds since 1970. Nothing for text that is not a whole token.
  };

  [[nodiscard]] static Claims ClaimsOf(const std::string& token);

  std::string token_;
  std::string file_;
  Claims claims_;
  std::chrono::steady_clock::time_point next_read_;
};

}  // namespace carom::viewer
