#pragma once

#include <string>

#include "convert/datax/job.h"
#include "convert/jdbc_url.h"

/// What the readers and the writers of databases share.
namespace dimsmith::datax {

/// A table, as far as its name says.
struct TableName {
  std::string sql;    ///< As the job has it.
  std::string space;  ///< Its database, or its PostgreSQL schema; empty if the name has none.
  std::string name;   ///< Empty if `sql` is no plain name.
};

/// One of a plugin's `connection`s.
struct Endpoint {
  Login login;
  std::string datasource;  ///< DataWorks' name for it, of which `login` then has only the scheme.
  std::vector<TableName> tables;
  Strings queries;

  /// Adds it to the project, and gives its name.
  std::string connect(const Job& job) const;
  /// `sql`, which follows the words `lead` in its statement, as with_local_clock() gives it.
  std::string on_its_clock(const Job& job, const std::string& lead, const std::string& sql) const;
};

std::vector<Endpoint> endpoints_of(const Job& job, const Plugin& plugin);

/// The zone in which the job ran: the one that it was said to, or else one that a URL names.
std::string zone_of_jvm(const Job& job);

/// DataX pastes a variable's text, and a project makes one value of it. Where those differ, this
/// pastes the parameter of that name, or throws if there is none.
std::string portable_sql(const Job& job, const std::string& given, std::string_view scheme);

}  // namespace dimsmith::datax
