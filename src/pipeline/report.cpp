#include "pipeline/report.h"

#include "base/error.h"

namespace dimsmith {

void Attempted::attempt(const std::function<void()>& step) {
  if (!error.empty()) return;
  try {
    step();
  } catch (const Error& failure) {
    error = failure.what();
    bad_usage = failure.cause() == Error::Cause::Usage;
  } catch (const std::exception& failure) {
    error = failure.what();
  }
}

}  // namespace dimsmith
