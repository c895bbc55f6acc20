#include <nss.h>

namespace {

/// glibc has these two name services built in. It would load any other from the system, whose own glibc may differ.
[[gnu::constructor]] void use_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("group", "files");
}

}  // namespace
