#pragma once

#include <string>

namespace redcause::bot {

struct ExplainOptions {
  std::string url;
  bool post = false;
  bool when_done = false;
};

/// Judges one PR from nothing but the forge, in few requests, and prints or posts its comment.
void explain(const ExplainOptions& options);

}  // namespace redcause::bot
