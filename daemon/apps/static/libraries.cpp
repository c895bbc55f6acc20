// What redcause-static cannot take from shared libraries. fmt and toml++ are compiled here from their headers.
#define TOML_HEADER_ONLY 0
#define TOML_IMPLEMENTATION

#include <fmt/format-inl.h>
#include <nss.h>
#include <toml++/toml.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template char fmt::detail::decimal_point_impl<char>(locale_ref);
template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;

namespace {

/// glibc has these two name services built in. It would load any other from the system, whose own glibc may differ.
[[gnu::constructor]] void use_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("group", "files");
}

}  // namespace
