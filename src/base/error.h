#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace dimsmith {

/// A failure that ends an operation. Its text is one message for the user that names the cause.
class Error : public std::runtime_error {
 public:
  enum class Cause {
    Failed,  ///< The work failed or was refused.
    Usage,   ///< The command line or a project file is wrong.
  };

  explicit Error(const std::string& message, Cause cause = Cause::Failed)
      : std::runtime_error(message), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...), Error::Cause::Usage);
}

/// Runs `work`, and puts "`context`: " before the message of an Error that it throws.
template <typename Work>
decltype(auto) with_context(std::string_view context, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", context, error.what()), error.cause());
  }
}

}  // namespace dimsmith
