#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "convert/kettle/xml.h"
#include "convert/new_project.h"

namespace dimsmith::kettle {

using Assignments = std::map<std::string, std::string>;

bool is_password_name(const std::string& variable);

/// The Kettle variables that one job or transformation sees. A copy is a child scope.
///
/// Kettle's text may hold `${V}`, `%%V%%` and `$[hex,hex]`. What keep(), path() and password() give
/// is as a Tag takes it; what paste() gives is plain text.
class Scope {
 public:
  enum class Mode {
    Keep,   ///< For a project that stays: variables remain variables wherever they can.
    Paste,  ///< For one run: all are pasted, and an unset one stays as it is written.
  };

  /// The outermost one: `.kettle/kettle.properties` under $KETTLE_HOME or $HOME, and with
  /// Mode::Keep the project's parameters, which then also beat every default.
  Scope(NewProject& project, Mode mode);

  /// The scope inside `file`, a .ktr or .kjb whose root is `root`. It sets the file's Internal.*
  /// variables, and each parameter that the file declares: to its value in `given` if that is not
  /// empty, else to its default. `given` is Kettle's text, read in this scope. Its other names are
  /// ignored, as kitchen does; set() those first where Kettle hands them down.
  Scope enter(const fs::path& file, const Xml& root, const Assignments& given = {}) const;
  /// Gives a variable a value that the project's user cannot change. It is Kettle's text, read now.
  void set(const std::string& name, std::string_view text);
  /// `${NAME}` for each parameter of the file that was entered last, to hand all of them down.
  Assignments parameters() const;

  Mode mode() const { return mode_; }
  bool is_set(const std::string& name) const { return values_.contains(name); }
  /// That of the file that was entered last.
  const fs::path& folder() const { return folder_; }

  /// For names, numbers and pieces of SQL. With Mode::Keep it notes each variable that the project
  /// has thereby lost, and throws for one that is not set.
  std::string paste(std::string_view text) const;
  /// For an attribute or a string in SQL: `${NAME:-value}` for each variable that can stay one.
  std::string keep(std::string_view text) const;
  /// For NewProject::connect(): decrypted text, or one variable, whose value is in no file.
  std::string password(std::string_view text) const;
  /// A file that the conversion opens: pasted, without `file:`, after the path map, and absolute.
  fs::path locate(std::string_view text) const;
  /// The same for a file that the project opens. It keeps variables unless the path map applies.
  std::string path(std::string_view text) const;

 private:
  /// Text, or a variable that the project's user may set. Its text is then its value.
  struct Piece {
    std::string text;
    std::string variable;
    bool is_unset = false;
  };
  using Pieces = std::vector<Piece>;
  struct Entry {
    std::string text;              ///< Kettle's, read whenever it is used.
    std::optional<Pieces> pieces;  ///< In its place, for a value that was read when it was set.
  };

  Pieces read(std::string_view text, int depth = 0) const;
  Pieces read_variable(const std::string& name, std::string_view written, int depth) const;
  std::string pasted(const Pieces& pieces, bool notes) const;
  void fix(const std::string& name, const std::string& value);

  NewProject* project_;
  Mode mode_;
  std::map<std::string, Entry> values_;
  Strings parameters_;
  fs::path folder_;
};

/// Where Kettle keeps kettle.properties and shared.xml.
fs::path home_folder();

}  // namespace dimsmith::kettle
