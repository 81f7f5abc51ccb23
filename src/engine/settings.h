#pragma once

#include <map>
#include <string>

namespace dimsmith {

/// What every engine's sessions start with, since our SQL relies on it.
inline const std::map<std::string, std::string> kSqlSettings = {
    {"session_timezone", "UTC"},
    {"join_use_nulls", "1"},
    {"print_pretty_type_names", "0"},
    {"precise_float_parsing", "1"},
    {"output_format_json_quote_denormals", "1"},
    {"output_format_json_escape_forward_slashes", "0"},
    // Our statements grow with a table's width, and are short-lived.
    {"max_query_size", "100000000"},
    {"max_ast_elements", "5000000"},
    {"max_expanded_ast_elements", "50000000"},
    {"compile_expressions", "0"},
    {"compile_aggregate_expressions", "0"},
    {"compile_sort_description", "0"},
};

}  // namespace dimsmith
