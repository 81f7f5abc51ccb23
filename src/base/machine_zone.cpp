#include "base/machine_zone.h"

#include <cstdlib>
#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/time.h"

namespace dimsmith {
namespace {

bool keeps_utc() {
  tzset();
  for (const Micros days : {0, 120, 240}) {
    const std::time_t instant = (now() + days * kDay) / kSecond;
    std::tm local{};
    if (localtime_r(&instant, &local) == nullptr || local.tm_gmtoff != 0) return false;
  }
  return true;
}

std::string stated_zone() {
  constexpr std::string_view kFolder = "zoneinfo/";
  const char* variable = std::getenv("TZ");
  std::string name = variable != nullptr ? variable : "/etc/localtime";
  if (name.starts_with(':')) name.erase(0, 1);
  std::error_code ignored;
  if (name.starts_with('/') && !contains(name, kFolder)) name = fs::read_symlink(name, ignored);
  if (contains(name, kFolder)) return name.substr(name.rfind(kFolder) + kFolder.size());
  if (variable != nullptr || !fs::exists("/etc/timezone", ignored)) return name;
  return std::string(trim(read_file("/etc/timezone")));
}

}  // namespace

std::string machine_zone() {
  std::string name = stated_zone();
  if (name == "UTC" || name == "Etc/UTC") return "";
  if (!name.empty() && Zone::find(name)) return name;
  if (keeps_utc()) return "";
  fail("the machine's time zone has no known name; set TZ to one such as Europe/Berlin");
}

}  // namespace dimsmith
