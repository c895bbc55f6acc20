#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

namespace redcause::mcp {

/// A tool's answer, within a size: records between `<ci-data>` tags, and then notes on what was left out.
///
/// A PR's author can choose any text in a record, even a job's name. So each record is one line of JSON, in which `</`
/// is escaped, and nothing in it can end the line or the tags.
class Answer {
public:
  explicit Answer(std::size_t max_bytes) : m_max_bytes{max_bytes} {}

  /// Adds the record if the answer then takes at most `percent` of its room. Long texts and lists in it are cut, though
  /// never a command, nor a list named `lines`.
  bool add(boost::json::object record, std::size_t percent = 100);
  /// Turns round the order of the last records.
  void reverse_last(std::size_t count);
  /// A short sentence, which stands outside the tags and so must hold no text from a job.
  void leave_out(std::string note);

  [[nodiscard]] std::string text() const;

private:
  std::size_t m_max_bytes;
  std::size_t m_bytes = 0;
  std::vector<std::string> m_records;
  std::vector<std::string> m_notes;
  bool m_has_cuts = false;
};

}  // namespace redcause::mcp
