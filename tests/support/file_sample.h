#pragma once

#include <fmt/core.h>

#include "connectors/file/file_source.h"
#include "engine/sql.h"
#include "support/engine.h"
#include "support/test_project.h"

namespace dimsmith::test {

/// A file source, whose types and rows are shown as ClickHouse prints them.
class Sample {
 public:
  /// `declared` is "name Type" items with "; " between.
  Sample(const std::string& name, std::string_view content, const std::string& declared = {}) {
    folder_.write(name, content);
    source.file = folder_.path(name);
    if (declared.empty()) return;
    for (const std::string& item : split(replace_all(declared, "; ", ";"), ';')) {
      const size_t space = item.find(' ');
      source.declared.push_back({item.substr(0, space), item.substr(space + 1), "t.xml:1"});
    }
  }

  Source source;
  std::unique_ptr<Engine> engine = new_engine();

  fs::path path(const std::string& name) const { return folder_.path(name); }
  void write(const std::string& name, std::string_view content) const {
    folder_.write(name, content);
  }

  Sample& holding(const std::string& select, const std::string& format) {
    engine->write_file(select, format, source.file);
    return *this;
  }

  Table read() const { return read_file_source(*engine, source); }
  std::string types() const { return replace_all(sql::structure(read().schema), "`", ""); }
  std::string rows(const std::string& columns = "*") const {
    const Table table = read();
    return engine->run(fmt::format("SELECT {} FROM {}", columns, table.from), "Values");
  }

 private:
  TestProject folder_;
};

}  // namespace dimsmith::test
