// What came of running a failed job's command again, with the change and at its base. It speaks of that run alone.
#pragma once

#include <string>
#include <vector>

#include "model/failure.hpp"
#include "model/trust.hpp"

namespace redcause {

/// How one failure fared. Each count is of runs, and leaves out the job's own.
struct Experiment {
  std::string failure;  ///< As `experiment_key` gives it.
  int failed = 0;
  int passed = 0;
  int base_failed = 0;    ///< With the same details.
  int base_differed = 0;  ///< It failed there, with other details.
  int base_passed = 0;
  bool varies = false;    ///< Its details differ between runs with the change.
  bool new_test = false;  ///< The base does not have it.
  std::string doubt;      ///< A sentence on why some run could not be counted.
};
BOOST_DESCRIBE_STRUCT(Experiment, (),
                      (failure, failed, passed, base_failed, base_differed, base_passed, varies, new_test, doubt))

struct Experiments {
  std::vector<Experiment> results;
  /// Those of the run's alarming lines that the base printed too, as hashes in hexadecimal.
  std::vector<std::string> base_printed;
  bool went_green = false;  ///< The whole command passed with the change.
  /// That of the report which brought them, so it is not stored.
  Trust source = Trust::job;
};
BOOST_DESCRIBE_STRUCT(Experiments, (), (results, base_printed, went_green))

inline std::string experiment_key(const Failure& failure) {
  return to_hex(hash_of(failure.signature, failure.details));
}

}  // namespace redcause
