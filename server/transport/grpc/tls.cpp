// gRPC's C++ API can only watch files by itself, and would then serve a certificate that nothing has checked.
// Its C API can ask for the certificate before each handshake.
#include "server/transport/grpc/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace carom::transport {
namespace {

class CertificateFetcher {
 protected:
  explicit CertificateFetcher(access::CertificateSource source) : source_(std::move(source)) {}

  grpc_server_credentials* NewCredentials() {
    const auto fetch = [](void* self, grpc_ssl_server_certificate_config** config) {
      return static_cast<CertificateFetcher*>(self)->Fetch(*config);
    };
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            source_->Get()->is_mutual ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                      : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
            fetch, this));
  }

 private:
  grpc_ssl_certificate_config_reload_status Fetch(grpc_ssl_server_certificate_config*& config) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<const access::Certificate> latest = source_->Get();
    if (std::exchange(served_, latest) == latest) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair{latest->key.c_str(), latest->chain.c_str()};
    // gRPC insists on authorities for clients, even where it asks for no certificate.
    config = grpc_ssl_server_certificate_config_create(latest->chain.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const access::CertificateSource source_;
  std::mutex mutex_;
  std::shared_ptr<const access::Certificate> served_;
};

// Current releases of gRPC take the C object. Debian's lets a subclass add the port.
#if __has_include(<grpc/credentials.h>)
class ReloadingCredentials : CertificateFetcher, public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(access::CertificateSource source)
      : CertificateFetcher(std::move(source)), ServerCredentials(NewCredentials()) {}
};
#else
class ReloadingCredentials : CertificateFetcher, public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(access::CertificateSource source) : CertificateFetcher(std::move(source)) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    throw std::logic_error("calls are checked by the authorizer");
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = NewCredentials();
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }
};
#endif

}  // namespace

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const access::CertificateSource& source) {
  if (!source) return grpc::InsecureServerCredentials();
  return std::make_shared<ReloadingCredentials>(source);
}

}  // namespace carom::transport
