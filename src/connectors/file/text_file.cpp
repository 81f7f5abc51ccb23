#include "connectors/file/text_file.h"

#include <cerrno>
#include <cstring>
#include <functional>
#include <future>

#include <boost/locale/utf.hpp>
#include <fcntl.h>
#include <iconv.h>

#include "base/error.h"
#include "connectors/delimiter_swap.h"
#include "project/variables.h"

namespace dimsmith {
namespace {

constexpr size_t kChunk = size_t{1} << 18U;
constexpr std::string_view kByteOrderMark = "\ufeff";

void read_decoded(const std::function<void(const TakeBytes&)>& read, const std::string& encoding,
                  const TakeBytes& sink) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    fail_usage("unknown encoding {}; `iconv -l` lists the known ones", show_value(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> decoder(opened, iconv_close);
  std::string pending;
  std::string decoded(kChunk, '\0');
  uint64_t offset = 0;
  const auto refuse = [&] { fail("byte {} is not valid {}", offset + 1, encoding); };
  read([&](std::string_view chunk) {
    pending += chunk;
    for (int problem = E2BIG; problem == E2BIG;) {
      char* in = pending.data();
      char* out = decoded.data();
      size_t in_left = pending.size();
      size_t out_left = decoded.size();
      problem = iconv(decoder.get(), &in, &in_left, &out, &out_left) == SIZE_MAX ? errno : 0;
      offset += pending.size() - in_left;
      pending.erase(0, pending.size() - in_left);
      if (problem == EILSEQ) refuse();
      sink({decoded.data(), out});
    }
  });
  if (!pending.empty()) refuse();
}

/// The length of the part of `text` that is valid UTF-8.
size_t utf8_length(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (auto at = text.begin(); at != text.end();) {
    const auto start = at;
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) {
      return start - text.begin();
    }
  }
  return text.size();
}

/// Has the engine parse the next batch while the caller works on this one.
class ReadAhead : public RowStream {
 public:
  explicit ReadAhead(RowStreamPtr rows) : rows_(std::move(rows)) {}

  const Schema& schema() const override { return rows_->schema(); }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = ahead_.valid() ? ahead_.get() : rows_->next();
    if (batch) ahead_ = std::async(std::launch::async, [this] { return rows_->next(); });
    return batch;
  }

 private:
  RowStreamPtr rows_;
  std::future<std::optional<Batch>> ahead_;
};

Schema text_columns(size_t width) { return Schema(width, {"", Type::text().with_nullable(true)}); }

}  // namespace

TextFile::TextFile(const Engine& engine, const std::function<void(const TakeBytes&)>& read,
                   const TextOptions& options, std::string_view last_line,
                   const std::string& wide_delimiter)
    : folder_(engine.scratch_parent()), path_(folder_.path() / "text") {
  File copy(path_, O_WRONLY | O_CREAT | O_EXCL);
  DelimiterSwap swap(wide_delimiter, {DelimiterSwap::kStandIn});
  std::string swapped;
  const TakeBytes sink = [&](std::string_view text) {
    while (head_.empty() && text.starts_with(kByteOrderMark)) {
      text.remove_prefix(kByteOrderMark.size());
    }
    if (!wide_delimiter.empty()) text = swapped = swap(text);
    head_is_all_ = head_.size() < kChunk;
    if (head_is_all_) head_ += text;
    look_at(text);
    copy.write(text);
  };
  const bool is_decoded = !options.encoding.empty() && options.encoding != kBinaryEncoding;
  is_decoded ? read_decoded(read, options.encoding, sink) : read(sink);
  if (!wide_delimiter.empty() && !last_bytes_.ends_with('\n')) sink("\n");
  if (!last_line.empty() && !last_bytes_.ends_with('\n')) copy.write("\n");
  copy.write(last_line);

  const std::string_view start = head().substr(0, head_.find_first_of("\r\n")).substr(0, 4);
  if (start == "PK\3\4") fail("it is a zip archive or a workbook, not text; is its format xlsx?");
  const bool may_be_bytes = !options.has_header && !start.starts_with("\xff\xfe");
  if (start.find('\0') != std::string_view::npos && !may_be_bytes) {
    fail("it is not UTF-8 text; state its encoding, such as encoding=\"UTF-16\"");
  }
}

void TextFile::look_at(std::string_view text) {
  const auto find_nulls = [&](std::string_view part) {
    for (size_t at = 0; (at = part.find("\\N", at + 1)) < part.size();) {
      (part[at - 1] == '"' ? has_quoted_null_ : has_bare_null_) |=
          !is_word_character(part[at - 1]) && part[at - 1] != '\\';
    }
  };
  has_quote_or_backslash_ = has_quote_or_backslash_ || contains(text, "\"") || contains(text, "\\");
  find_nulls(last_bytes_ + std::string(text.substr(0, 2)));
  find_nulls(text);
  last_bytes_ += text.substr(text.size() - std::min<size_t>(text.size(), 2));
  last_bytes_.erase(0, last_bytes_.size() - std::min<size_t>(last_bytes_.size(), 2));
}

void TextFile::blank_out(size_t length) {
  File(path_, O_WRONLY).write(std::string(length - 1, ' ') + '\n');
}

bool is_utf8(std::string_view text) {
  constexpr uint64_t kNotAscii = 0x8080'8080'8080'8080;
  uint64_t bits = 0;
  size_t at = 0;
  for (uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, &text[at], sizeof word);
    bits |= word;
  }
  for (; at < text.size(); ++at) bits |= static_cast<unsigned char>(text[at]);
  return (bits & kNotAscii) == 0 || utf8_length(text) == text.size();
}

void refuse_bytes(std::string_view text, std::string_view holder) {
  const size_t valid = utf8_length(text);
  fail(
      "{} holds the byte 0x{:02X} after {}, which is not UTF-8; state the file's encoding, such "
      "as encoding=\"windows-1252\", or \"binary\" to keep its bytes",
      holder, static_cast<unsigned char>(text[valid]), show_value(text.substr(0, valid)));
}

TextCursor::TextCursor(Engine& engine, const std::string& select, const std::string& settings,
                       size_t width)
    : stream_(std::make_unique<ReadAhead>(engine.stream(
          fmt::format(
              "{} SETTINGS parallelize_output_from_storages = 0, max_block_size = 16384, "
              "input_format_max_block_size_bytes = 8000000, max_memory_usage = 1000000000, {}",
              select, settings),
          text_columns(width)))),
      cursor_(*stream_) {}

ParseFailure::ParseFailure(std::string_view message) {
  constexpr std::string_view kRow = "(at row ";
  if (const size_t at = message.find(kRow); at != std::string_view::npos) {
    const std::string_view rest = message.substr(at + kRow.size());
    row = parse_number<uint64_t>(rest.substr(0, rest.find(')')));
    message = message.substr(0, at);
  }
  message = message.substr(0, message.find("(in file/uri"));
  reason = message.substr(0, message.find_last_not_of(": ") + 1);
  if (contains(reason, "memory limit")) reason = kTooLarge;
}

}  // namespace dimsmith
