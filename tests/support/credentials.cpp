#include "tests/support/credentials.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

namespace carom::test {
namespace {

const unsigned char* BytesOf(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* SpaceOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string Base64Url(const std::string& bytes) {
  std::string text(2 * bytes.size() + 4, '\0');
  text.resize(EVP_EncodeBlock(SpaceOf(text), BytesOf(bytes), static_cast<int>(bytes.size())));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::string SignToken(const std::string& claims, const std::string& key, const std::string& header) {
  const std::string body = Base64Url(header) + "." + Base64Url(claims);
  std::string signature(EVP_MD_size(EVP_sha256()), '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), BytesOf(body), body.size(), SpaceOf(signature),
       nullptr);
  return body + "." + Base64Url(signature);
}

std::string ClaimsFor(const std::string& role, const std::string& session, const std::string& subject,
                      std::chrono::seconds life) {
  const std::time_t expires = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() + life);
  return R"({"role":")" + role + R"(","session":")" + session + R"(","exp":)" + std::to_string(expires) +
         (subject.empty() ? "" : R"(,"sub":")" + subject + '"') + "}";
}

Server GuardedServer(std::vector<std::string> flags) {
  return Server(std::move(flags), {{"CAROM_SECRET", kSecret}});
}

SelfSigned::SelfSigned(const std::string& names, const std::string& key_type) {
  std::vector<std::string> command{"openssl", "req",   "-x509",    "-noenc",     "-newkey",
                                   key_type,  "-subj", "/CN=test", "-addext",    "subjectAltName=" + names,
                                   "-keyout", key(),   "-out",     certificate()};
  if (key_type == "ec") command.insert(command.end(), {"-pkeyopt", "ec_paramgen_curve:P-256"});
  const Outcome outcome = RunProgram(command);
  if (outcome.exit_code != 0) throw std::runtime_error("openssl made no certificate: " + outcome.err);
}

// Current releases of the program openssl refuse to date a certificate in the past.
void SelfSigned::Expire() const {
  constexpr long kDay = 24L * 60 * 60;
  const auto open = [](const std::string& path, const char* mode) {
    return std::shared_ptr<BIO>(BIO_new_file(path.c_str(), mode), BIO_free);
  };
  const std::shared_ptr<X509> signed_key(
      PEM_read_bio_X509(open(certificate(), "r").get(), nullptr, nullptr, nullptr), X509_free);
  const std::shared_ptr<EVP_PKEY> private_key(
      PEM_read_bio_PrivateKey(open(key(), "r").get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  X509_gmtime_adj(X509_getm_notBefore(signed_key.get()), -2 * kDay);
  X509_gmtime_adj(X509_getm_notAfter(signed_key.get()), -kDay);
  if (X509_sign(signed_key.get(), private_key.get(), EVP_sha256()) == 0 ||
      PEM_write_bio_X509(open(certificate(), "w").get(), signed_key.get()) == 0) {
    throw std::runtime_error("the certificate could not be signed again");
  }
}

}  // namespace carom::test
