#include "upkeep/upkeep.hpp"

#include "follow/poller.hpp"

namespace redcause {

std::jthread start_upkeep(Service& service) {
  return start_polling([&service, complaints = Complaints{}](const std::stop_token&) mutable {
    complaints.attempt("cannot probe the store", [&] {
      if (!service.writer().status().fault.empty()) service.writer().probe();
    });
    return false;
  });
}

}  // namespace redcause
