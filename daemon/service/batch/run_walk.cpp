#include "service/batch/run_walk.hpp"

#include <sys/resource.h>

namespace redcause {

void lower_own_priority() {
  // On Linux this is the calling thread's.
  ::setpriority(PRIO_PROCESS, 0, 19);
}

}  // namespace redcause
