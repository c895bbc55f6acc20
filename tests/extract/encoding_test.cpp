#include <boost/nowide/utf/convert.hpp>

#include "extract/logs.hpp"
#include "scan/source/text_decoder.hpp"

namespace redcause::test {
namespace {

const std::string failed_log = "größe 🙂 上\r\n--- FAIL: TestOpen (0.00s)\r\n    open_test.go:8: no door\r\nFAIL";

std::string utf16(std::string_view text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : boost::nowide::utf::convert_string<char16_t>(text.data(), text.data() + text.size())) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

std::string decoded(std::string_view bytes, std::size_t read_size = 4096) {
  TextDecoder decoder;
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += read_size) {
    text += decoder.decode(bytes.substr(start, read_size));
  }
  return text.append(decoder.finish());
}

}  // namespace

TEST_CASE("UTF-16 with its mark is read as text, wherever a read ends") {
  const auto read_size = GENERATE(std::size_t{1}, std::size_t{2}, std::size_t{3}, std::size_t{7}, std::size_t{500});
  CHECK(decoded(utf16("\uFEFF" + failed_log), read_size) == failed_log);
  CHECK(decoded(utf16("\uFEFF" + failed_log, true), read_size) == failed_log);
  CHECK(decoded(failed_log, read_size) == failed_log);
  CHECK(decoded("\xFF" + failed_log, read_size) == "\xFF" + failed_log);
}

TEST_CASE("A decoder resumes before the bytes that it held back") {
  const auto bytes = utf16("\uFEFF" + failed_log);
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    TextDecoder first;
    std::string text{first.decode(std::string_view{bytes}.substr(0, cut))};
    TextDecoder second{first.encoding()};
    text += second.decode(std::string_view{bytes}.substr(cut - first.pending(0)));
    CHECK(text.append(second.finish()) == failed_log);
  }
}

TEST_CASE("A log that changes its encoding is incomplete, also once it is stored") {
  const std::string rest = "password=hunter2hunter2 was refused by the server\nand so the job has failed\n";
  const auto bytes = GENERATE_COPY(failed_log + "\n" + utf16("\uFEFF" + rest), failed_log + "\n" + utf16(rest),
                                   utf16("\uFEFF" + failed_log + "\n") + rest,
                                   utf16("\uFEFF" + failed_log + "\n") + rest + utf16("done\n"));
  std::string stored;
  const auto scan = scan_text(builtin_matcher(), decoded(bytes), {.recorder = [&](auto lines) { stored += lines; }});
  CHECK(has(scan.cut, "line 5 cannot be read"));
  CHECK(has(scan.cut, "UTF-16"));
  CHECK(scan_text(builtin_matcher(), stored).cut == scan.cut);
  std::erase(stored, '\0');
  CHECK_FALSE(has(stored, "hunter2"));
}

TEST_CASE("Other NULs leave a log whole") {
  using namespace std::string_literals;
  CHECK(scan_text(builtin_matcher(), "a.c\0b.c\0c.c\0\0\0\0\0\0\0\0\0\0\0\0\0\0\n"s + failed_log).cut.empty());
}

}  // namespace redcause::test
