#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "convert/kettle/connections.h"
#include "convert/kettle/stream.h"

namespace dimsmith::kettle {

/// What the steps of a .ktr share with those of the mappings that it calls.
struct Conversion {
  NewProject& project;
  Plan plan;
  std::vector<Tag> transforms;  ///< In run order.
  size_t files = 0;             ///< How many have been converted, with each call of a mapping.
  size_t depth = 0;             ///< How many files are being converted.
};

/// A .ktr, or one call of it as a mapping.
struct Ktr {
  Conversion& conversion;
  fs::path file;
  Xml root;
  Scope scope;
  Connections connections;
  /// Of a mapping: the rows for its MappingInput steps and from its MappingOutput steps, by their
  /// names in lower case. The input "" is for any.
  std::map<std::string, Stream> mapping_inputs;
  std::map<std::string, Stream> mapping_outputs;
};

/// One step, as the function that converts its type sees it. That function reads `xml`, takes the
/// inputs, and gives an output or loads a table. To give up, it calls fail(): the message becomes a
/// refusal under the step's name. A step that gives no output passes no rows on.
class Step {
 public:
  using Streams = std::vector<std::pair<std::string, Stream>>;

  /// `inputs` are by the names of the steps that they come from; `next` names those that it feeds.
  Step(Ktr& file, Xml element, Streams inputs, Strings next);

  Ktr& ktr;
  const Xml xml;
  const std::string name;
  const Values values;

  const Scope& scope() const { return ktr.scope; }
  /// An option's text, with its variables pasted.
  std::string pasted(const std::string& path) const { return scope().paste(xml.text(path)); }
  /// The same as a whole number; `absent` if it is empty.
  int64_t number(const std::string& path, int64_t absent) const {
    return number(xml, path, absent);
  }
  int64_t number(const Xml& element, const std::string& path, int64_t absent) const;
  /// The connection that its <connection> names, for tables of that schema (Kettle's text).
  Link connection(const std::string& schema = "") const;

  /// Refuses the step, and goes on so as to find what else is wrong with it.
  void refuse(const std::string& why) const;
  /// Refuses each of those options of `element` that is not empty, N, false, none or 0.
  void refuse_if_set(const Xml& element, const Strings& options) const;
  /// What `compute` gives. If that throws, it refuses the step and gives a stand-in.
  Value attempt(const std::function<Value()>& compute) const;
  void note(const std::string& text) const;

  /// Takes the rows that come from that step, such as those to look up in.
  Stream input_from(const std::string& step);
  bool has_input() const { return !inputs_.empty(); }
  /// Takes the rows of all other inputs, one after the other.
  Stream input();
  std::vector<Stream> inputs();
  /// The steps that it feeds.
  const Strings& next() const { return next_; }
  void output(Stream rows);
  /// For a step that chooses each row's way. Nothing happens if it does not feed that step.
  void output_to(const std::string& step, Stream rows);

  /// The rows of a <source> that has no `name` yet. `wish` is for that name; see Stream::read().
  /// The source gets `empty="null"` and `row-number` where they are needed.
  Stream read(Tag source, const std::string& wish, std::vector<Field> fields = {},
              bool is_open = true) const;
  /// A table's rows, as they were before the run. `table` is its stored name.
  Stream read_table(const Link& link, const std::string& table) const;
  /// Ends a transform, which loads those named values of `rows` into `target`, a <dimension> or
  /// <table>. With no `columns` it loads all fields. `rows` can go on to later steps: to join them
  /// with what was loaded, read() a source whose `transform` is the name that this gives.
  std::string load(const Stream& rows, const std::vector<Field>& columns, Tag target,
                   const std::string& wish) const;

  /// What it gave to that step, if anything.
  std::optional<Stream> output_for(const std::string& step) const;
  bool chooses_ways() const { return !ways_.empty(); }

 private:
  std::string place() const;

  Streams inputs_;
  Strings next_;
  std::optional<Stream> output_;
  Streams ways_;
};

using StepConverter = void (*)(Step& step);

/// Null for a type that cannot be converted. The table is in step_types.cpp.
StepConverter converter_of(const std::string& type);

}  // namespace dimsmith::kettle
