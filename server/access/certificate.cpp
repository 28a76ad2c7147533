#include "server/access/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>
#include <stdexcept>

#include "proto/key_file.h"

namespace carom::access {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

Owned<BIO> InputOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_vfree};
}

// An error leaves the path out, in case the key itself was given in its place.
std::string ReadFor(const std::string& flag, std::string (*read)(const std::string&),
                    const std::string& path) {
  try {
    return std::string(TrimSavedText(read(path))) + '\n';
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(flag + ": the file " + error.what());
  }
}

Owned<EVP_PKEY> ParseKey(const std::string& pem) {
  // Without this, OpenSSL would ask at the terminal.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(InputOf(pem).get(), nullptr, no_password, nullptr),
                      EVP_PKEY_free);
  if (key) return key;
  throw std::runtime_error(pem.find("ENCRYPTED") == std::string::npos
                               ? "--tls-key: the file holds no private key in PEM form"
                               : "--tls-key: the key is encrypted, and must not be");
}

}  // namespace

Certificate LoadCertificate(const std::string& chain_file, const std::string& key_file) {
  Certificate loaded{ReadFor("--tls-cert", ReadCertificates, chain_file),
                     ReadFor("--tls-key", ReadKeyFile, key_file)};
  const Owned<X509> leaf(PEM_read_bio_X509(InputOf(loaded.chain).get(), nullptr, nullptr, nullptr),
                         X509_free);
  if (X509_check_private_key(leaf.get(), ParseKey(loaded.key).get()) != 1) {
    throw std::runtime_error("--tls-key is not the key of the first certificate in --tls-cert");
  }
  const Owned<SSL_CTX> trial(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (SSL_CTX_use_certificate(trial.get(), leaf.get()) != 1) {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    throw std::runtime_error(std::string("--tls-cert: OpenSSL refuses the certificate: ") +
                             (reason ? reason : ""));
  }
  return loaded;
}

}  // namespace carom::access
