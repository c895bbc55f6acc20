#include "base/http/proxy.hpp"
#include "support/catch.hpp"

namespace redcause::test {

TEST_CASE("no_proxy lists domains, addresses and networks") {
  constexpr std::string_view list = "Corp.example, .lab.example,*.test.example 10.0.0.0/8,192.0.2.7,fd00::/8";
  for (const auto* host :
       {"corp.example", "ci.corp.example", "lab.example", "a.test.example", "10.9.8.7", "192.0.2.7", "fd12::1"}) {
    CHECK(is_exempt_from_proxy(host, list));
  }
  for (const auto* host : {"mycorp.example", "corp.example.org", "11.0.0.1", "192.0.2.70", "fe80::1", "a00::1"}) {
    CHECK_FALSE(is_exempt_from_proxy(host, list));
  }
  CHECK(is_exempt_from_proxy("any.example", "*"));
  CHECK_FALSE(is_exempt_from_proxy("any.example", ""));
}

TEST_CASE("A URL gives one origin however it is written, and cannot break a request's line") {
  CHECK(origin_of("HTTPS://ann@CI.example/a") == "https://ci.example:443");
  CHECK(origin_of("http://[::1]:0080") == "http://[::1]:80");
  for (const auto* url : {"ftp://ci.example", "https://", "https://ci.example:99999", "ci.example", "http://a\r\nb/"}) {
    CHECK(origin_of(url).empty());
  }
  CHECK(parse_url("http://ci.example/a b\r\n?scope[]=x%2Fy#top").value().target == "/a%20b%0D%0A?scope%5B%5D=x%2Fy");
  CHECK(resolve_url("https://ci.example/a/b", "../c?d=e") == "https://ci.example/c?d=e");
  CHECK(escaped("a/b c") == "a%2Fb%20c");
}

}  // namespace redcause::test
