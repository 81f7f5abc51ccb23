#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/element.h"
#include "project/job.h"
#include "project/unattended.h"

namespace dimsmith {

/// Something that a project defines. With a `problem` it is incomplete, and only its name counts.
template <typename Item>
struct Defined {
  Item item;
  std::optional<Error> problem;

  const Item& get() const {
    if (problem) throw Error(*problem);
    return item;
  }
};

/// All that a project defines of one kind, in order.
template <typename Item>
class Catalog {
 public:
  explicit Catalog(std::string kind) : kind_(std::move(kind)) {}

  /// Takes over the problem that was deferred while `item` was read from `element`.
  void add(Item item, const Element& element) {
    for (const Defined<Item>& other : entries_) refuse_same_name(kind_, item, other.item, element);
    entries_.push_back({std::move(item), element.variables().take_deferred()});
  }

  const std::vector<Defined<Item>>& entries() const { return entries_; }

  Strings names() const {
    return spell_each(entries_, [](const Defined<Item>& entry) { return entry.item.name; });
  }

  /// An unknown name is an Error of that cause.
  const Defined<Item>& at(const std::string& name,
                          Error::Cause cause = Error::Cause::Failed) const {
    for (const Defined<Item>& entry : entries_) {
      if (entry.item.name == name) return entry;
    }
    throw Error(
        fmt::format("the project has no {} {}{}", kind_, show_value(name), suggest(name, names())),
        cause);
  }

 private:
  std::string kind_;
  std::vector<Defined<Item>> entries_;
};

/// Names that differ only in letter case are the same to some file systems and databases.
template <typename Item, typename Earlier>
void refuse_same_name(std::string_view kind, const Item& item, const Earlier& earlier,
                      const Element& element) {
  if (!equals_ignoring_case(item.name, earlier.name)) return;
  throw element.error("name", fmt::format("{} {} is already defined at {}", kind,
                                          show_value(earlier.name), earlier.origin));
}

struct Definitions {
  /// What a project in `folder` has before any file is read.
  Definitions(const fs::path& folder, const std::string& environment);

  std::string environment_name;  ///< The chosen one; empty for none.
  Strings environment_names;
  fs::path output_folder;

  Connection embedded;
  Catalog<Connection> connections{"connection"};
  Defined<EngineSite> engine;
  Defined<Serve> serve;
  Defined<std::vector<Publish>> publishes;
  Defined<std::vector<ScheduledRun>> schedules;
  Defined<std::vector<Alert>> alerts;
  Catalog<Transform> transforms{"transform"};
  Catalog<Dictionary> dictionaries{"dictionary"};
  Catalog<JobDefinition> jobs{"job"};
  Catalog<Transform> mirrors{"transform"};  ///< Of the dictionaries that read a source themselves.
  /// Of names that refer to later files. They are made once all files are read.
  std::vector<std::function<void(const Definitions&)>> last_checks;
};

/// Each adds what a file's root element defines. They refer to what earlier ones added.
void read_settings(Element& root, Definitions& definitions);
void read_transform(Element& root, Definitions& definitions);
void read_dictionary(Element& root, Definitions& definitions);
void read_job(Element& root, Definitions& definitions);
/// Refuses a step that names no job, a cycle, and jobs that nest too deep.
void check_nesting(const Catalog<JobDefinition>& jobs);

struct WrittenSql {
  LocatedText text;
  std::string origin;
};
/// Reads an element that holds SQL, or names a `file` of it. Nothing if that waits for a variable.
std::optional<WrittenSql> read_sql_of(Element& element, std::vector<Attribute> attributes);

Connection read_connection(Element& element);
ScheduledRun read_schedule(Element& element, Definitions& definitions);
Alert read_alert(Element& element);
/// `queried` names the variables that the transform asks a database for.
Source read_source(Element& element, const Definitions& definitions, const Strings& queried);
/// `transform` has its name and its sources.
PlainTable read_table(Element& element, const Transform& transform, const Definitions& definitions);
/// `values` and `empty`, of either kind of target.
Attribute values_attribute(Storing& storing);
Attribute empty_attribute(Storing& storing);
Dimension read_dimension(Element& element, const std::string& transform,
                         const Definitions& definitions);

/// Equal for the names of two connections to one database.
std::string database_of(const std::string& name, const Definitions& definitions);
/// Reads a 'max-errors'.
ErrorLimit error_limit_of(const std::string& value);

/// `others`, then the attributes that say how to read a source's file.
std::vector<Attribute> with_file_attributes(Source& source, std::vector<Attribute> others,
                                            const Strings& other_formats = {});
/// A source's `<column>`s.
Child declared_columns(Source& source);
/// Gives a file source without a format that of its extension, and refuses options without a use.
void settle_format(Source& source, const Element& element);

/// Gives an unnamed transform or dictionary its file's stem, and checks that the name is safe in
/// a file name and in a URL.
void settle_name(std::string& name, const Element& root);

}  // namespace dimsmith
