// Debian has fmt and toml++ only as shared libraries, whose versions differ from system to system. So the programs
// have them compiled from their headers.
#define TOML_IMPLEMENTATION

#include <fmt/format-inl.h>
#include <toml++/toml.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template char fmt::detail::decimal_point_impl<char>(locale_ref);
template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
