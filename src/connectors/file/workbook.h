#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/text.h"

struct zip;

namespace dimsmith {

/// An XML element as it opens. Names have no namespace.
struct XmlTag {
  std::string_view name;
  const char** attributes = nullptr;

  /// Empty if there is none.
  std::string_view operator[](std::string_view attribute) const;
};

/// An xlsx file: the list of its sheets, and what their cells refer to.
class Workbook {
 public:
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };
  using Opened = std::function<void(const XmlTag&)>;
  /// Gets an element's name, and its text if it has no children.
  using Closed = std::function<void(std::string_view, std::string_view)>;

  static constexpr size_t kMostCellBytes = size_t{1} << 20U;

  explicit Workbook(const fs::path& file);

  const std::vector<Sheet>& sheets() const { return sheets_; }
  bool counts_from_1904() const { return counts_from_1904_; }
  std::string_view shared_text(std::string_view index) const;
  /// The number format of a cell's style, such as `yyyy-mm-dd`.
  const std::string& number_format(std::string_view style) const;

  /// Streams one of the XML files inside.
  void walk(const std::string& part, const Opened& opened, const Closed& closed = {}) const;

 private:
  void read_shared_texts(const std::string& part);
  void read_styles(const std::string& part);

  std::shared_ptr<zip> archive_;
  std::vector<Sheet> sheets_;
  bool counts_from_1904_ = false;
  std::string texts_;
  std::vector<uint32_t> text_ends_ = {0};
  Strings formats_;
};

/// A cell's text without its `_x000D_` escapes.
std::string unescape_cell_text(std::string_view text);

}  // namespace dimsmith
