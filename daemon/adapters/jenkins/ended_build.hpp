#pragma once

#include "adapters/jenkins/build.hpp"
#include "service/engine/prepare.hpp"

namespace redcause::jenkins {

/// The runs of a build that has ended, each with its own part of the log. Throws InputError.
std::vector<PreparedEvent> prepare_runs(const Folder& home, const Build& build,
                                        const std::shared_ptr<Matcher>& matcher);

}  // namespace redcause::jenkins
