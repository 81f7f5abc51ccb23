#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "project/variables.h"

namespace pugi {
struct xml_node_struct;
}

namespace dimsmith {

class Element;
struct XmlFile;

/// One attribute of an element. When `take` calls fail(), the message is shown at the attribute.
struct Attribute {
  std::string name;
  /// Gets the value as written, and gives false if it could not use it for an unset variable.
  std::function<bool(const Element&, const LocatedText&)> take;
  bool required = false;
};

/// One kind of child of an element.
struct Child {
  enum class Count { AtMostOne, Many };

  std::string name;
  Count count;
  std::function<void(Element&)> take;
};

/// An element of a project file. Every Error has cause Usage and shows the place.
class Element {
 public:
  /// The root of the XML file at `path`, which must have that name.
  static Element open(const fs::path& folder, const fs::path& path, std::string_view name,
                      Variables& variables);

  /// States all that the element may hold, and refuses anything else. Attributes and then children
  /// are taken in the order given here, whatever their order in the file.
  void read(const std::vector<Attribute>& attributes, const std::vector<Child>& children = {});
  /// The same for children that may all repeat, and whose order in the file counts.
  void read_in_order(const std::vector<Attribute>& attributes, const std::vector<Child>& children);
  /// The same for an element that holds text, which it gives.
  LocatedText read_text(const std::vector<Attribute>& attributes);

  bool has(const std::string& attribute) const;
  /// False if the attribute waits for a variable. Checks that need its value must then be skipped.
  bool knows(const std::string& attribute) const { return !unknown_.contains(attribute); }

  const fs::path& folder() const;
  const fs::path& path() const;
  Variables& variables() const;
  /// "file:line" of the attribute, or of the element if it has no such attribute.
  std::string origin(const std::string& attribute = "") const;
  /// An error at that same place.
  Error error(const std::string& attribute, std::string_view message) const;
  /// Throws for the first of those attributes that is there: "'name' `reason`".
  void forbid(const Strings& attributes, std::string_view reason) const;

 private:
  Element(std::shared_ptr<const XmlFile> file, pugi::xml_node_struct* node)
      : file_(std::move(file)), node_(node) {}

  size_t offset(const std::string& attribute) const;
  void check_attributes(const std::vector<Attribute>& attributes) const;
  void check_children(const std::vector<Child>& children) const;
  void take(const std::vector<Attribute>& attributes);
  void read_all_but_children(const std::vector<Attribute>& attributes,
                             const std::vector<Child>& children);

  std::shared_ptr<const XmlFile> file_;
  pugi::xml_node_struct* node_;
  std::set<std::string> unknown_;
};

/// "; did you mean 'x'?", or else "; expected a, b, c".
std::string suggest(std::string_view word, const Strings& candidates);

}  // namespace dimsmith
