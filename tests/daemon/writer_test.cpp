#include <future>

#include "service/api/routes.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace redcause::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("A writer that does not come back from a task is stuck, and one that is idle is not") {
  const Sandbox box;
  const Config config{.db = box / "store.db"};
  Service service{config, WriteLock::try_take(config.db).value()};
  auto& writer = service.writer();
  const auto later = [] { return Writer::Clock::now() + 3min; };
  CHECK_FALSE(writer.is_stuck(later()));

  std::promise<void> entered, released;
  writer.submit(
      [&](Engine&) {
        entered.set_value();
        released.get_future().wait();
      },
      [](const std::exception_ptr&) {});
  entered.get_future().wait();
  CHECK_FALSE(writer.is_stuck());
  CHECK(writer.is_stuck(later()));
  CHECK(writer.status().lag > 0s);

  released.set_value();
  CHECK(eventually([&] { return !writer.is_stuck(later()) && writer.status().lag == 0s; }));
}

}  // namespace
}  // namespace redcause::test
