#include "scan/match/secrets/private_key.hpp"

#include <algorithm>

#include "base/random_tokens.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

constexpr auto npos = std::string_view::npos;
/// After this many lines with nothing of the key, it is taken to have been cut short.
constexpr int max_gap_lines = 20;
constexpr std::size_t min_full_line = 20;

bool is_base64(char c) {
  return is_alnum(c) || c == '+' || c == '/' || c == '=';
}

bool has_both_cases(std::string_view text) {
  return std::ranges::any_of(text, is_upper) && std::ranges::any_of(text, is_lower);
}

/// The runs of base64 in a line. An escaped line break parts two, and an escaped slash or sign does not.
std::vector<std::string_view> base64_runs(std::string_view line) {
  std::vector<std::string_view> runs;
  for (std::size_t start = 0; start < line.size(); ++start) {
    if (line[start] == '\\' && start + 1 < line.size() && (line[start + 1] == 'n' || line[start + 1] == 'r')) {
      ++start;
      continue;
    }
    auto end = start;
    while (end < line.size() && (is_base64(line[end]) || line[end] == '%' || line.substr(end).starts_with("\\/")))
      ++end;
    if (end == start) continue;
    runs.push_back(line.substr(start, end - start));
    start = end - 1;
  }
  return runs;
}

/// Returns whether the text held any of the key.
bool find_key_text(std::string_view text, std::vector<std::string_view>& secrets) {
  const auto before = secrets.size();
  const auto runs = base64_runs(text);
  for (const auto& run : runs) {
    const bool is_padded = run.ends_with('=') && run.size() % 4 == 0 && &run == &runs.back();
    const bool may_be_a_line = run.size() >= min_full_line || run.size() % 4 == 0;
    const bool is_full_line = (run.size() == 64 || run.size() == 70) && std::ranges::any_of(run, is_digit);
    if (is_padded || (has_both_cases(run) && may_be_a_line && !reads_as_words(run)) ||
        (is_full_line && has_both_cases(run) && &run == &runs.back() && !run.starts_with('/'))) {
      secrets.push_back(run);
    }
  }
  // Stored text is read again after a restart, and must leave the key open as the original did.
  return secrets.size() > before || has(text, "********");
}

}  // namespace

void PrivateKeyReader::open(std::string_view rest, std::vector<std::string_view>& secrets) {
  m_lines_left = max_gap_lines;
  const auto end = rest.find("-----END");
  if (std::vector<std::string_view> inside; end != npos && find_key_text(rest.substr(0, end), inside)) {
    secrets.push_back(rest.substr(0, end));
    m_lines_left = 0;
  } else {
    read_line(rest, secrets);
  }
}

void PrivateKeyReader::read_line(std::string_view line, std::vector<std::string_view>& secrets) {
  const auto end = std::min(line.find("---END"), line.find("--- END"));
  m_lines_left = find_key_text(line.substr(0, end), secrets) ? max_gap_lines : m_lines_left - 1;
  if (end != npos) m_lines_left = 0;
}

}  // namespace redcause
