#include "convert/query_clock.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

using Role = SqlToken::Role;

/// The local form of a call, or nothing if `name` reads no clock. A JDBC session is in MySQL's
/// own zone, or on PostgreSQL in the JVM's.
std::string local_form(const std::string& name, const std::string& call,
                       const ForeignSession& session) {
  const auto local = [&](const std::string& time) {
    if (session.scheme == "mysql")
      return fmt::format("CONVERT_TZ({}, '+00:00', @@global.time_zone)", time);
    const bool is_offset = session.zone.starts_with('+') || session.zone.starts_with('-');
    return fmt::format("(CAST({} AS timestamptz) AT TIME ZONE {}{})", time,
                       is_offset ? "INTERVAL " : "", enclose(session.zone, '\''));
  };
  if (has({"now", "sysdate", "curdate", "curtime"}, name) && !call.ends_with(')')) return "";
  if (has({"curdate", "current_date"}, name))
    return fmt::format("CAST({} AS date)", local("now()"));
  if (has({"curtime", "current_time"}, name) || (name == "localtime" && session.scheme != "mysql"))
    return fmt::format("CAST({} AS time)", local("now()"));
  return has({"now", "sysdate", "current_timestamp", "localtimestamp", "localtime"}, name)
             ? local(call)
             : "";
}

/// A SELECT's tokens that are neither spaces nor comments, by their number.
class Words {
 public:
  explicit Words(const std::vector<SqlToken>& select) : select_(select) {
    for (size_t at = 0; at < select.size(); ++at) {
      if (select[at].role != Role::Space && select[at].role != Role::Comment) places_.push_back(at);
    }
  }

  size_t size() const { return places_.size(); }
  size_t place(size_t i) const { return places_[i]; }
  const SqlToken& operator[](size_t i) const { return select_[places_[i]]; }
  bool reads(size_t i, std::string_view text) const {
    return i < size() && equals_ignoring_case((*this)[i].text, text);
  }

  /// The closing bracket of a call with no argument or one word; else `i` itself.
  size_t end_of_call(size_t i) const {
    if (!reads(i + 1, "(")) return i;
    return reads(i + 2, ")") ? i + 2 : reads(i + 3, ")") ? i + 3 : i;
  }

  bool ends_item(size_t i) const {
    return i >= size() || (*this)[i].is(",") || (*this)[i].is("from");
  }

  /// Whether those words are all of a selected column, but for its name.
  bool are_item(size_t first, size_t last) const {
    return first > 0 && ((*this)[first - 1].is("select") || (*this)[first - 1].is(",")) &&
           (ends_item(last + 1) || reads(last + 1, "as") || ends_item(last + 2));
  }

 private:
  const std::vector<SqlToken>& select_;
  std::vector<size_t> places_;
};

}  // namespace

std::vector<SqlToken> with_local_clock(const std::vector<SqlToken>& select,
                                       const ForeignSession& session, std::string_view advice) {
  if (has({"", "UTC"}, session.zone) || !has({"mysql", "postgresql"}, session.scheme))
    return select;
  const Words words(select);
  const bool reads_tables = std::ranges::any_of(select, [](const SqlToken& token) {
    return has({"from", "where"}, to_lower(token.text));
  });
  Strings texts = spell_each(select, std::mem_fn(&SqlToken::text));
  bool is_in_list = true;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i].is("from") || words[i].is("select")) is_in_list = words[i].is("select");
    if (words[i].role != Role::Word || words.reads(i - 1, ".") || words.reads(i - 1, "as") ||
        words.reads(i - 1, "{"))
      continue;
    const size_t last = words.end_of_call(i);
    std::string call;
    for (size_t part = i; part <= last; ++part) call += words[part].text;
    const std::string name = to_lower(words[i].text);
    std::string local = local_form(name, call, session);
    if (local.empty()) continue;
    const bool is_item = is_in_list && words.are_item(i, last);
    if (reads_tables && !is_item && !has({"curdate", "current_date"}, name)) {
      fail("its SQL reckons with {}, whose zone depends on the type of the column beside it; {}",
           call, advice);
    }
    if (is_item && words.ends_item(last + 1))
      local += " AS " + (session.scheme == "mysql" ? enclose(call, '`') : enclose(name, '"'));
    for (size_t at = words.place(i); at <= words.place(last); ++at)
      texts[at] = std::exchange(local, "");
  }
  return tokens_of(join(texts, ""), session.scheme);
}

}  // namespace dimsmith
