#pragma once

#include <functional>

#include "scan/match/prefilter.hpp"
#include "store/grams.hpp"
#include "store/logs.hpp"

namespace redcause {

/// The literals of which a match of some regexes needs one. It finds them in stored logs, and decodes only the frames
/// whose index does not rule them out. For one thread.
class LiteralSearch {
public:
  /// The regexes must be valid.
  explicit LiteralSearch(const std::vector<std::string>& regexes);

  /// Passes on the frames in which a regex may match, with the number of the first line, until `visit` returns false.
  void for_each_frame(Database& db, LogId log, const std::function<bool(LineNumber, std::string_view)>& visit);
  /// False only if no regex matches in the stored text.
  bool found_in(Database& db, LogId log);
  [[nodiscard]] std::int64_t decoded_bytes() const { return m_decoded_bytes; }

private:
  explicit LiteralSearch(Prefilter::Image image);

  std::vector<GramQuery> m_queries;
  Prefilter m_prefilter;
  Prefilter::Scratch m_scratch;
  std::string m_text;
  std::int64_t m_decoded_bytes = 0;
};

}  // namespace redcause
