#pragma once

#include <memory>
#include <string>

#include "connectors/http/client.h"
#include "support/test_project.h"

namespace dimsmith::test {

/// A project whose `serve` has a port of its own.
class ServedProject : public TestProject {
 public:
  /// Writes dimsmith.xml with a <serve> and these other elements.
  void configure(const std::string& elements, const std::string& serve_attributes = {}) const;

  /// Returns once it answers.
  void start_serve();
  Outcome stop_serve();

  /// `token` goes as Bearer unless it is empty.
  http::Request request(const std::string& target, const std::string& token = {}) const;
  /// The generated one.
  std::string token() const { return std::string(trim(read("published/token"))); }

 private:
  int port_ = free_port();
  std::unique_ptr<Process> serve_;
};

}  // namespace dimsmith::test
