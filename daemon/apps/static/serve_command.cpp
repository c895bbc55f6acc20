// The daemon needs the shared libsystemd, so redcause-static has this in place of the real `serve`.
#include "apps/commands/commands.hpp"
#include "base/error.hpp"

namespace redcause {

Command serve_command() {
  return {"serve", "Not in this build", {}, []() -> int {
            throw InputError{"the static build has no daemon; run `serve` with the usual redcause"};
          }};
}

}  // namespace redcause
