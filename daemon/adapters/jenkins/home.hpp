#pragma once

#include <thread>

#include "service/engine/service.hpp"

namespace redcause::jenkins {

/// Follows the builds in the configuration's `jenkins_home`, and fills in recent ones, until the thread is stopped.
/// Throws InputError if that is no folder. One bad build never stops it.
std::jthread follow_home(Service& service);

}  // namespace redcause::jenkins
