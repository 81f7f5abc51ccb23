#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "data/row_cursor.h"
#include "data/schema.h"

/// Writing ClickHouse SQL and reading its answers, for the engine and for servers alike.
namespace dimsmith::sql {

/// A quoted identifier.
std::string name(std::string_view identifier);
/// Quoted identifiers with commas between.
std::string names(const Strings& identifiers);
/// A string literal.
std::string text(std::string_view value);
/// A DateTime64(6) constant.
std::string time(Micros instant);
std::string cast(std::string_view expression, const Type& type);
/// "`a` Int32, `b` String".
std::string structure(const Schema& schema);
/// A SELECT in brackets, safe from a comment on its last line.
std::string subquery(std::string_view select);
/// The same SELECT with its columns named by position.
std::string renamed(std::string_view select, const Strings& columns);
/// The conditions joined by OR, skipping empty ones; empty if all are.
std::string any_of(const Strings& conditions);

std::vector<TextRow> parse_tab_separated(std::string_view output);

/// The reason in one of ClickHouse's error texts, without codes, version, query or stack trace.
std::string error_reason(std::string_view error);

}  // namespace dimsmith::sql
