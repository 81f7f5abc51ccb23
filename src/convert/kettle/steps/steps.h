#pragma once

#include "convert/kettle/step.h"

/// The function that converts each type of step. Its file is named above it.
namespace dimsmith::kettle {

// table_input.cpp
void read_query(Step& step);
// file_input.cpp
void read_csv(Step& step);
void read_text_files(Step& step);
void read_workbooks(Step& step);
// constants.cpp
void add_constants(Step& step);
void generate_rows(Step& step);
void list_rows(Step& step);
void add_sequence(Step& step);
void get_variables(Step& step);
void get_system_info(Step& step);
// flow.cpp
void pass_rows(Step& step);
void block_rows(Step& step);
void log_rows(Step& step);
void append_streams(Step& step);
void filter_rows(Step& step);
void switch_rows(Step& step);
void sort_rows(Step& step);
void merge_sorted(Step& step);
void drop_repeats(Step& step);
void drop_duplicates(Step& step);
// group_by.cpp
void group_neighbours(Step& step);
void group_rows(Step& step);
// joins.cpp
void look_up_table(Step& step);
void look_up_stream(Step& step);
void merge_join(Step& step);
void cross_join(Step& step);
// mapping.cpp
void call_mapping(Step& step);
void enter_mapping(Step& step);
void leave_mapping(Step& step);
// fields.cpp
void select_values(Step& step);
void replace_nulls(Step& step);
void make_nulls(Step& step);
void set_constants(Step& step);
void copy_fields(Step& step);
void map_values(Step& step);
void name_ranges(Step& step);
// strings.cpp
void operate_on_strings(Step& step);
void replace_in_strings(Step& step);
void cut_strings(Step& step);
void concat_fields(Step& step);
// calculator.cpp
void calculate(Step& step);
// formula.cpp
void apply_formulas(Step& step);
// script.cpp
void run_script(Step& step);

// The steps that write or look up warehouse tables
// dimension_lookup.cpp
void dimension_lookup(Step& step);
// combination_lookup.cpp
void combination_lookup(Step& step);
// insert_update.cpp
void insert_update(Step& step);
void update_rows(Step& step);
// table_output.cpp
void table_output(Step& step);

}  // namespace dimsmith::kettle
