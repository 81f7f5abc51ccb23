#pragma once

#include <functional>
#include <string>

#include "convert/datax/job_file.h"

namespace dimsmith::datax {

/// A reader or a writer.
struct Plugin {
  std::string name;  ///< As the job spells it.
  std::string kind;  ///< "mysql", "txtfile"...
  Field parameter;

  bool is_database() const;
};

/// A job on its way to becoming a transform. The writer says which columns it wants, the reader
/// gives rows with those names, and the writer adds the target.
struct Job {
  NewProject& project;
  fs::path file;
  Plugin reader;
  Plugin writer;
  Field setting;

  std::string name;      ///< Of the transform.
  std::string timezone;  ///< Of date-times without one, unless a URL says otherwise.
  Strings columns;       ///< The writer's, in order; none if it takes whatever comes.
  Tag transform{.name = "transform"};

  /// Makes a refusal of what `step` throws, and then gives false.
  bool attempt(const std::function<void()>& step) const;
  void note(const std::string& text) const;

  /// Adds a source, and gives its name.
  std::string add_source(Tag source, std::string_view wish);
  void add_select(const std::string& sql);
  /// Adds a SELECT of those values, which are ClickHouse SQL, under the writer's names.
  void select_values(const Strings& values, const std::string& from);
  /// Throws unless the writer takes that many columns.
  void require_column_count(size_t count) const;

  /// A whole number, or a variable that stands for one. Empty if it is blank.
  static std::string number(const Field& field);
  /// `speed.channel` or its like; "1" if there is none.
  std::string channels() const;
};

/// Each adds sources and any SELECT. They throw for what cannot be translated.
void read_database(Job& job);
void read_text_files(Job& job);
void read_stream(Job& job);

/// The writer's columns.
Strings columns_of_table(const Job& job);
/// Adds the <table>.
void write_table(Job& job);
/// Adds a script that exports the transform's one query.
void write_text_file(Job& job);

}  // namespace dimsmith::datax
