#pragma once

#include <string>

#include <fmt/core.h>

#include "base/digest.h"
#include "support/serving.h"

namespace dimsmith::test {

/// One dictionary, with a name that no other test has, over a dimension from `rows.csv`.
class DictionaryProject : public ServedProject {
 public:
  const std::string name = "d" + random_hex(4);

  explicit DictionaryProject(const std::string& elements = {}) {
    configure(elements);
    set_rows("1,Ann\n2,Bob\n");
    set_select("id, name");
    set_dictionary("");
  }

  /// Lines of `id,name`.
  void set_rows(const std::string& lines) const { write("rows.csv", "id,name\n" + lines); }

  /// Without a dimension, the dictionary needs a key.
  void set_select(const std::string& columns, bool dimension = true) const {
    write("transforms/people.xml",
          fmt::format(R"(<transform name="people"><source name="s" file="rows.csv">)"
                      R"(<column name="id" type="Int32"/><column name="name" type="String"/>)"
                      "</source><select><![CDATA[SELECT {} FROM s]]></select>{}</transform>",
                      columns, dimension ? R"(<dimension key="id"/>)" : ""));
  }

  void set_dictionary(const std::string& attributes) const {
    write("dictionaries/people.xml",
          fmt::format(R"(<dictionary name="{}" from="people" {}/>)", name, attributes));
  }

  /// Makes the dictionary read the SELECT directly.
  void set_plain_select(const std::string& columns, const std::string& key = "id") const {
    set_select(columns, false);
    set_dictionary(fmt::format(R"(key="{}")", key));
  }

  size_t snapshot_count() const {
    const fs::directory_iterator files(path("published/dictionaries/" + name));
    return static_cast<size_t>(std::distance(fs::begin(files), fs::end(files))) - 1;
  }
};

}  // namespace dimsmith::test
