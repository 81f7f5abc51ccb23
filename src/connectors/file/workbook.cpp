#include "connectors/file/workbook.h"

#include <map>

#include <boost/locale/utf.hpp>
#include <expat.h>
#include <fcntl.h>
#include <zip.h>

#include "base/error.h"

namespace dimsmith {
namespace {

constexpr size_t kMostSharedBytes = size_t{200} << 20U;
constexpr size_t kMostEntries = 1'000'000;
constexpr uint64_t kMostPartBytes = uint64_t{8} << 30U;

std::string_view local_name(std::string_view name) { return name.substr(name.rfind(':') + 1); }

/// What expat calls. No exception may pass through it.
struct Walk {
  const Workbook::Opened& opened;
  const Workbook::Closed& closed;
  XML_Parser parser;
  std::string text;
  std::exception_ptr failure;

  template <typename Step>
  static void guarded(void* self, Step step) {
    Walk& walk = *static_cast<Walk*>(self);
    try {
      if (!walk.failure) step(walk);
    } catch (const std::exception&) {
      walk.failure = std::current_exception();
      XML_StopParser(walk.parser, XML_FALSE);
    }
  }

  static void open(void* self, const char* name, const char** attributes) {
    guarded(self, [&](Walk& walk) {
      walk.text.clear();
      walk.opened({local_name(name), attributes});
    });
  }

  static void close(void* self, const char* name) {
    guarded(self, [&](Walk& walk) {
      if (walk.closed) walk.closed(local_name(name), walk.text);
      walk.text.clear();
    });
  }

  static void add_text(void* self, const char* text, int length) {
    guarded(self, [&](Walk& walk) {
      if (walk.text.append(text, length).size() > Workbook::kMostCellBytes)
        fail("a cell is over 1 MB long");
    });
  }
};

struct Link {
  std::string kind;  ///< "worksheet", "styles", ...
  std::string part;
};

/// The parts that `part` refers to, by their ids.
std::map<std::string, Link, std::less<>> links_of(const Workbook& book, const fs::path& part) {
  std::map<std::string, Link, std::less<>> links;
  const fs::path folder = part.parent_path();
  book.walk(folder / "_rels" / (part.filename() += ".rels"), [&](const XmlTag& tag) {
    if (tag.name != "Relationship") return;
    if (links.size() == kMostEntries) fail("it has too many parts");
    links[std::string(tag["Id"])] = {fs::path(tag["Type"]).filename(),
                                     (folder / tag["Target"]).lexically_normal().relative_path()};
  });
  return links;
}

/// The formats that a workbook need not spell out, as far as they show dates and times.
std::string built_in_format(unsigned id) {
  if (id == 22) return "yyyy-mm-dd hh:mm";
  if (id == 46) return "[h]:mm:ss";
  if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47) return "hh:mm:ss";
  const bool is_date = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  return is_date ? "yyyy-mm-dd" : "";
}

}  // namespace

std::string_view XmlTag::operator[](std::string_view attribute) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute) return pair[1];
  }
  return {};
}

Workbook::Workbook(const fs::path& file) {
  if (File(file, O_RDONLY).read_at(0, 4) == "\xd0\xcf\x11\xe0") {
    fail("it is an .xls workbook, or has a password; save it as .xlsx without one");
  }
  zip_t* archive = zip_open(file.c_str(), ZIP_RDONLY, nullptr);
  if (archive == nullptr) fail("it is cut short, or is not an xlsx workbook");
  archive_.reset(archive, zip_discard);

  std::string main;
  for (const auto& [id, link] : links_of(*this, "")) {
    if (link.kind == "officeDocument") main = link.part;
  }
  const auto links = links_of(*this, main);
  walk(main, [&](const XmlTag& tag) {
    if (tag.name == "workbookPr") counts_from_1904_ |= has({"1", "true"}, tag["date1904"]);
    const auto link = tag.name == "sheet" ? links.find(tag["id"]) : links.end();
    if (link == links.end() || link->second.kind != "worksheet") return;
    if (sheets_.size() == links.size()) fail("it lists a sheet twice");
    sheets_.push_back(
        {std::string(tag["name"]), link->second.part, has({"hidden", "veryHidden"}, tag["state"])});
  });
  for (const auto& [id, link] : links) {
    if (link.kind == "sharedStrings") read_shared_texts(link.part);
    if (link.kind == "styles") read_styles(link.part);
  }
}

void Workbook::read_shared_texts(const std::string& part) {
  bool is_phonetic = false;
  walk(
      part, [&](const XmlTag& tag) { is_phonetic |= tag.name == "rPh"; },
      [&](std::string_view name, std::string_view text) {
        if (name == "t" && !is_phonetic) texts_ += unescape_cell_text(text);
        if (name == "rPh") is_phonetic = false;
        if (name == "si") text_ends_.push_back(texts_.size());
        if (texts_.size() + text_ends_.size() * sizeof(uint32_t) > kMostSharedBytes) {
          fail("it has over 200 MB of different texts; save it as CSV");
        }
      });
}

void Workbook::read_styles(const std::string& part) {
  std::map<unsigned, std::string> spelled;
  std::string section;
  walk(part, [&](const XmlTag& tag) {
    if (has({"numFmts", "cellXfs", "cellStyleXfs", "dxfs"}, tag.name)) section = tag.name;
    const unsigned id = parse_number<unsigned>(tag["numFmtId"]).value_or(0);
    constexpr size_t kLongestFormat = 255;
    if (section == "numFmts" && tag.name == "numFmt") {
      spelled[id] = tag["formatCode"].substr(0, kLongestFormat);
    }
    if (section == "cellXfs" && tag.name == "xf") {
      formats_.push_back(spelled.contains(id) ? spelled[id] : built_in_format(id));
    }
    if (formats_.size() + spelled.size() > kMostEntries) fail("it has too many styles");
  });
}

std::string_view Workbook::shared_text(std::string_view index) const {
  const size_t at = parse_number<size_t>(index).value_or(SIZE_MAX);
  if (at >= text_ends_.size() - 1) fail("a cell refers to a text that the workbook lacks");
  return std::string_view(texts_).substr(text_ends_[at], text_ends_[at + 1] - text_ends_[at]);
}

const std::string& Workbook::number_format(std::string_view style) const {
  static const std::string general;
  const size_t at = parse_number<size_t>(style).value_or(0);
  return at < formats_.size() ? formats_[at] : general;
}

void Workbook::walk(const std::string& part, const Opened& opened, const Closed& closed) const {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
      zip_fopen(archive_.get(), part.c_str(), ZIP_FL_NOCASE), zip_fclose);
  if (!entry) fail("it is not an xlsx workbook: it has no readable part {}", show_value(part));
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  Walk state{opened, closed, parser.get()};
  XML_SetUserData(parser.get(), &state);
  XML_SetElementHandler(parser.get(), Walk::open, Walk::close);
  XML_SetCharacterDataHandler(parser.get(), Walk::add_text);
  std::string piece(size_t{1} << 16U, '\0');
  uint64_t size = 0;
  for (zip_int64_t length = 1; length > 0;) {
    length = zip_fread(entry.get(), piece.data(), piece.size());
    if (length < 0) fail("it is damaged ({})", zip_file_strerror(entry.get()));
    if ((size += length) > kMostPartBytes) fail("a sheet unpacks to over 8 GB");
    const XML_Status status = XML_Parse(parser.get(), piece.data(), static_cast<int>(length),
                                        static_cast<int>(length == 0));
    if (state.failure) std::rethrow_exception(state.failure);
    if (status != XML_STATUS_OK) {
      fail("it is damaged ({}: {})", part, XML_ErrorString(XML_GetErrorCode(parser.get())));
    }
    // expat keeps all of a tag that has not ended.
    if (size - std::max<int64_t>(XML_GetCurrentByteIndex(parser.get()), 0) > 16 * kMostCellBytes) {
      fail("it is damaged ({}: a tag does not end)", part);
    }
  }
}

std::string unescape_cell_text(std::string_view text) {
  namespace utf = boost::locale::utf;
  constexpr size_t kLength = std::string_view("_x000D_").size();
  std::string plain;
  for (size_t at = 0; (at = text.find("_x")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at);
    uint32_t code = 0;
    const bool is_escape = text.size() >= kLength && text[kLength - 1] == '_' &&
                           std::from_chars(&text[2], &text[6], code, 16).ptr == &text[6] &&
                           utf::is_valid_codepoint(code);
    utf::utf_traits<char>::encode(is_escape ? code : '_', std::back_inserter(plain));
    text.remove_prefix(is_escape ? kLength : 1);
  }
  return plain.append(text);
}

}  // namespace dimsmith
