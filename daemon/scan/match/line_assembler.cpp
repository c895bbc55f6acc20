#include "scan/match/line_assembler.hpp"

#include <cstring>
#include <utility>

#include "scan/match/line.hpp"

namespace redcause {
namespace {

/// How much of each end of an overlong line is kept.
constexpr std::size_t kept = LineAssembler::max_line / 4;

/// Cuts at blanks, since a word that the cut divides may be part of a secret that no pattern would then recognise.
std::string without_middle(std::string_view line) {
  auto head = line.substr(0, kept);
  auto tail = line.substr(line.size() - kept);
  head = head.substr(0, head.find_last_of(" \t\r") + 1);
  tail.remove_prefix(std::min(tail.find_first_of(" \t\r"), tail.size()));
  return std::string{head}.append("[line cut]").append(tail);
}

}  // namespace

void LineAssembler::feed(std::string_view bytes, const Sink& sink) {
  while (!bytes.empty()) {
    auto block = bytes.substr(0, max_block);
    bytes.remove_prefix(block.size());
    const auto* last = static_cast<const char*>(memrchr(block.data(), '\n', block.size()));
    if (last == nullptr) {
      carry(block);
      continue;
    }
    auto lines = block.substr(0, static_cast<std::size_t>(last - block.data()) + 1);
    block.remove_prefix(lines.size());
    if (m_carried > 0) {
      const auto end = lines.find('\n');
      carry(lines.substr(0, end));
      ++m_carried;
      emit_carried(sink);
      lines.remove_prefix(end + 1);
    }
    if (!lines.empty()) emit(lines, lines.size(), sink);
    carry(block);
  }
}

void LineAssembler::finish(const Sink& sink) {
  if (m_carried > 0) emit_carried(sink);
  std::string rest;
  release_held(rest);
  if (!rest.empty()) sink(rest);
}

void LineAssembler::carry(std::string_view bytes) {
  m_carry.append(bytes);
  m_carried += bytes.size();
  if (m_carry.size() > 2 * max_line) m_carry.erase(kept, m_carry.size() - max_line - 1);
}

void LineAssembler::emit_carried(const Sink& sink) {
  auto line = std::exchange(m_carry, {});
  if (line.size() > max_line) {
    line = without_middle(line);
    m_cut = true;
  }
  line += '\n';
  emit(line, std::exchange(m_carried, 0), sink);
}

void LineAssembler::emit(std::string_view lines, std::uint64_t source_size, const Sink& sink) {
  if (!std::exchange(m_started, true)) m_gitlab = gitlab_prefix(without_bom(lines)) > 0;
  if (!m_gitlab) {
    sink(lines);
    return;
  }
  std::string ready;
  ready.reserve(m_held.size() + lines.size());
  while (!lines.empty()) {
    const auto line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(line.size() + 1);
    const auto prefix = gitlab_prefix(line);
    const bool continues = prefix > 0 && line[prefix - 1] == '+' && m_held.size() + line.size() <= max_line &&
                           gitlab_prefix(m_held) > 0 && m_held.compare(prefix - 4, 3, line.substr(prefix - 4, 3)) == 0;
    if (!continues) release_held(ready);
    m_held.append(continues ? line.substr(prefix) : line);
    ++m_held_lines;
    // The last line also answers for any bytes that were cut from it.
    const auto size = lines.empty() ? source_size : line.size() + 1;
    m_held_source += size;
    source_size -= size;
  }
  if (!ready.empty()) sink(ready);
}

void LineAssembler::release_held(std::string& to) {
  to.append(m_held).append(std::exchange(m_held_lines, 0), '\n');
  m_held.clear();
  m_held_source = 0;
}

}  // namespace redcause
