// What libFuzzer runs, and replay_test.cpp too. Each takes any bytes, and throws if a promise is broken.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/event.hpp"

namespace redcause::fuzz {

/// Each returns false if the input was refused as bad. Its seeds are in seeds/NAME/, and show its form.
bool line(std::string_view input);
bool log(std::string_view input);
bool junit(std::string_view input);
bool regex(std::string_view input);
bool patterns(std::string_view input);
bool event(std::string_view input);
bool configuration(std::string_view input);
bool owners(std::string_view input);
bool environment(std::string_view input);
bool jenkins(std::string_view input);

inline const std::map<std::string, bool (*)(std::string_view)> targets{{"line", line},
                                                                       {"log", log},
                                                                       {"junit", junit},
                                                                       {"regex", regex},
                                                                       {"patterns", patterns},
                                                                       {"event", event},
                                                                       {"configuration", configuration},
                                                                       {"owners", owners},
                                                                       {"environment", environment},
                                                                       {"jenkins", jenkins}};

inline void expect(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error{"it is not so that " + std::string{promise}};
}

inline void expect_same(std::string_view one, std::string_view other, std::string_view promise) {
  if (one != other) expect(false, std::string{promise} + ":\n" + std::string{one} + "\n" + std::string{other});
}

/// What comes before the first `separator`, and what comes after it.
inline std::pair<std::string_view, std::string_view> cut_at(std::string_view input, std::string_view separator) {
  const auto at = input.find(separator);
  if (at == std::string_view::npos) return {input, input.substr(input.size())};
  return {input.substr(0, at), input.substr(at + separator.size())};
}

}  // namespace redcause::fuzz
