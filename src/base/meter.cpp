#include "base/meter.h"

#include <mutex>

namespace dimsmith {
namespace {

std::mutex meters_mutex;
std::vector<const Meter*> live_meters;

}  // namespace

Meter::Meter(std::string label) : label_(std::move(label)) {
  const std::lock_guard lock(meters_mutex);
  live_meters.push_back(this);
}

Meter::~Meter() {
  const std::lock_guard lock(meters_mutex);
  std::erase(live_meters, this);
}

std::vector<Meter::Reading> Meter::readings() {
  const std::lock_guard lock(meters_mutex);
  std::vector<Reading> all;
  for (const Meter* meter : live_meters) {
    all.push_back({meter->label_, meter->rows_, meter->stopwatch_.seconds()});
  }
  return all;
}

}  // namespace dimsmith
