#include "connectors/certificates.h"

#include <cstdlib>

#include <openssl/x509.h>

#include "base/error.h"
#include "connectors/registry.h"

namespace dimsmith {

fs::path trusted_certificates(const Connection& connection) {
  fs::path file = connection.ca_file;
  if (file.empty()) {
    const char* stated = std::getenv(X509_get_default_cert_file_env());
    file = stated != nullptr ? stated : X509_get_default_cert_file();
  }
  if (!fs::exists(file)) {
    fail("{}: there is no file of certificates at {}; name one with ca-file", label_of(connection),
         file.string());
  }
  return file;
}

}  // namespace dimsmith
