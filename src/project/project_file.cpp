#include "project/project_file.h"

#include <algorithm>
#include <map>

#include <iconv.h>
#include <pugixml.hpp>

#include "base/text.h"
#include "project/masking.h"

namespace dimsmith {
namespace {

/// pugixml counts offsets in a UTF-8 copy that it keeps to itself, so errors need one of our own.
/// Stops at the first byte that is not text, and says so in `whole`.
std::string to_utf8(std::string bytes, bool& whole) {
  static const std::map<pugi::xml_encoding, const char*> kNames = {
      {pugi::encoding_utf8, "UTF-8"},        {pugi::encoding_latin1, "ISO-8859-1"},
      {pugi::encoding_utf16_le, "UTF-16LE"}, {pugi::encoding_utf16_be, "UTF-16BE"},
      {pugi::encoding_utf32_le, "UTF-32LE"}, {pugi::encoding_utf32_be, "UTF-32BE"}};
  const auto encoding = pugi::xml_document().load_buffer(bytes.data(), bytes.size()).encoding;
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", kNames.at(encoding));
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(std::min(text.size() - room, text.find('\0')));
  whole = unread == 0 && text.data() + text.size() == out;
  return text;
}

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

}  // namespace

ProjectFile::ProjectFile(const fs::path& folder, const fs::path& path)
    : name_(path.lexically_proximate(folder).string()) {
  std::string bytes;
  try {
    if (fs::file_size(path) > kLargest) fail("the file is larger than the limit of 1 MiB");
    bytes = read_file(path);
  } catch (const fs::filesystem_error& problem) {
    fail_usage("{}: cannot read the file: {}", name_, problem.code().message());
  } catch (const Error& problem) {
    fail_usage("{}: {}", name_, problem.what());
  }
  bool whole = false;
  text_ = replace_all(replace_all(to_utf8(std::move(bytes), whole), "\r\n", "\n"), "\r", "\n");
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  for (size_t at = 0; at < text_.size(); ++at) {
    if (text_[at] == '\n') line_starts_.push_back(at + 1);
  }
  if (!whole)
    fail_usage("{}: this is not UTF-8 text; save the file as UTF-8", origin(text_.size()));
}

size_t ProjectFile::line_number(size_t offset) const {
  return static_cast<size_t>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::string ProjectFile::origin(size_t offset) const {
  return fmt::format("{}:{}", name_, line_number(offset));
}

Error ProjectFile::error(size_t offset, std::string_view message) const {
  constexpr size_t kReach = 100;
  if (secret_.empty()) secret_ = find_secrets(text_, well_formed_);
  offset = std::min(offset, text_.find_last_not_of(" \t\n") + 1);
  const size_t start = line_starts_[line_number(offset) - 1];
  const size_t end = std::min(text_.find('\n', offset), text_.size());
  size_t from = std::min(text_.find_first_not_of(" \t", start), offset);
  size_t to = std::min(end, offset + kReach);
  // Past a syntax error, any quote may open a secret.
  if (!well_formed_) to = std::min(to, text_.find_first_of("\"'", offset));
  std::string shown;
  if (offset - from > kReach) {
    from = offset - kReach;
    shown = "...";
  }
  while (from < offset && continues_character(text_[from])) ++from;
  while (to < end && continues_character(text_[to])) ++to;

  size_t column = 0;
  for (size_t at = from; at <= to; ++at) {
    if (at == offset) column = shown.size() - std::ranges::count_if(shown, continues_character);
    if (at == to) break;
    if (!secret_[at]) {
      shown += static_cast<unsigned char>(text_[at]) < ' ' ? ' ' : text_[at];
    } else if (at == from || !secret_[at - 1]) {
      shown += "***";
    }
  }
  return Error(fmt::format("{}: {}\n  {}{}\n  {}^", origin(offset), message, shown,
                           to < end ? "..." : "", std::string(column, ' ')),
               Error::Cause::Usage);
}

}  // namespace dimsmith
