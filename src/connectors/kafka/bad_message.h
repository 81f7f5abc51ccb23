#pragma once

#include "base/error.h"

namespace dimsmith::kafka {

/// The fault of one message, which the others need not share.
struct BadMessage : Error {
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw BadMessage(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace dimsmith::kafka
