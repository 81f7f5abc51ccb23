#pragma once

#include <string>
#include <vector>

#include <pugixml.hpp>

#include "project/project_file.h"
#include "project/variables.h"

namespace dimsmith {

/// A well-formed XML file whose nodes know their place in it.
struct XmlFile {
  /// Throws an Error of cause Usage that shows the place.
  XmlFile(const fs::path& project_folder, const fs::path& file_path, Variables& project_variables);

  /// The place of a name or value in `document`.
  size_t offset(const char* parsed) const { return static_cast<size_t>(parsed - buffer.data()); }
  /// The attribute's value, or the text and CDATA nodes as one text. Both refer to this object.
  LocatedText value_of(pugi::xml_attribute attribute) const;
  LocatedText text_of(pugi::xml_node element) const;

  fs::path folder;
  fs::path path;
  Variables& variables;
  ProjectFile source;
  std::string buffer;  ///< Parsed in place, so that pointers into it are offsets.
  pugi::xml_document document;
};

}  // namespace dimsmith
