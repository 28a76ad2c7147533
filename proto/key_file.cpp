#include "proto/key_file.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace carom {
namespace {

// Several times a system's whole bundle of authorities.
constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;

}  // namespace

std::string ReadKeyFile(const std::string& path) {
  std::string text(kMaxFileBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file) throw std::runtime_error("is larger than 1 MiB");
  if (!file.eof()) throw std::runtime_error(std::string("cannot be read: ") + std::strerror(errno));
  if (file.gcount() == 0) throw std::runtime_error("is empty");
  if (text.starts_with("\xff\xfe") && text[3] == '\0')
    throw std::runtime_error("is UTF-16: save it as UTF-8");
  return text.substr(0, file.gcount());
}

std::string ReadCertificates(const std::string& path) {
  std::string pem = std::string(TrimSavedText(ReadKeyFile(path))) + '\n';
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  bool found = false;
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) {
    X509_free(certificate);
    found = true;
  }
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!reached_end) throw std::runtime_error("holds a damaged certificate");
  if (!found) throw std::runtime_error("holds no certificate in PEM form");
  return pem;
}

std::string_view TrimSavedText(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace carom
