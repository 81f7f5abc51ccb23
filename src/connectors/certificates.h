#pragma once

#include "project/model.h"

namespace dimsmith {

/// The file of certificates that a connection trusts: its `ca-file`, else the system's, for which
/// SSL_CERT_FILE may stand in. Throws if there is no such file.
fs::path trusted_certificates(const Connection& connection);

}  // namespace dimsmith
