#include "support/serving.h"

#include <csignal>

#include "base/error.h"

namespace dimsmith::test {

void ServedProject::configure(const std::string& elements,
                              const std::string& serve_attributes) const {
  write("dimsmith.xml", fmt::format(R"(<project><serve listen="127.0.0.1:{}" {}/>{}</project>)",
                                    port_, serve_attributes, elements));
}

void ServedProject::start_serve() {
  serve_ = start({"serve"});
  wait_until("serve to start", [&] {
    if (!serve_->running()) fail("serve did not start: {}", serve_->err());
    return contains(serve_->err(), "serving");
  });
}

Outcome ServedProject::stop_serve() {
  serve_->signal(SIGTERM);
  return serve_->wait();
}

http::Request ServedProject::request(const std::string& target, const std::string& token) const {
  return {.url = fmt::format("http://127.0.0.1:{}{}", port_, target),
          .headers = token.empty() ? Strings() : Strings{"Authorization: Bearer " + token}};
}

}  // namespace dimsmith::test
