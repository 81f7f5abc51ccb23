#include <catch2/catch.hpp>

#include "support/test_project.h"

namespace dimsmith::test {

using Catch::Contains;

TEST_CASE("a file's column types do not flip between nights", "[files]") {
  const TestProject project;
  project.write("transforms/plain.xml",
                "<transform><source name='s' file='a.csv'/><dimension key='id'/></transform>");
  project.write("transforms/selected.xml", R"(<transform><source name='s' file='a.csv'/>
      <select>SELECT id, upper(code) AS code, price * 2 AS price, n FROM s</select>
      <dimension key='id'/></transform>)");
  project.write("dictionaries/own.xml", "<dictionary file='a.csv' key='id'/>");
  project.write("dictionaries/plain.xml", "<dictionary from='plain'/>");
  project.write("dictionaries/selected.xml", "<dictionary from='selected'/>");
  const auto night = [&](const std::string& rows) {
    project.write("a.csv", "id,code,price,n\n" + rows);
  };
  const auto seen = [&](const std::string& dictionary) {
    return project.succeed({"sql", "SELECT code, price, n, toTypeName((code, price, n)) FROM " +
                                       dictionary + " WHERE id = 1"});
  };
  const std::string types = "\tTuple(String, Decimal(38, 10), Int64)\n";

  night("1,n/a,1.5,7\n");
  project.succeed({"plan"});
  CHECK_FALSE(fs::exists(project.path("guessed")));
  project.succeed({"run"});
  night("1.0,1.10,2,7.00\n");
  project.succeed({"run"});
  CHECK(seen("own") == "1.10\t2\t7" + types);
  CHECK(seen("plain") == "1.10\t2\t7" + types);
  CHECK(seen("selected") == "1.10\t4\t7" + types);

  night("1,x,2,007\n");
  const std::string refusal =
      "a.csv: line 2: column 'n' holds '007', but earlier loads read it as Int64";
  CHECK_THAT(project.run({"load", "selected"}).err, Contains(refusal));
  fs::remove_all(project.path(".dimsmith"));
  CHECK_THAT(project.run({"load", "plain"}).err, Contains(refusal));
  CHECK_THAT(project.run({"publish", "own"}).err, Contains(refusal));
  CHECK_THAT(project.run({"load", "selected"}).err, Contains("'007'"));
}

TEST_CASE("a dictionary takes the options of its own file", "[files]") {
  const TestProject project;
  project.write("a.txt", "1;007;1.200\n");
  project.write("dictionaries/d.xml",
                R"(<dictionary file='a.txt' key='id' format='csv' header='false' decimal=','>
      <column name='id' type='UInt8'/><column name='code' type='String'/><column name='n' type='Int32'/></dictionary>)");
  project.succeed({"run"});
  CHECK(project.succeed({"sql", "SELECT * FROM d"}) == "1\t007\t1200\n");
}

}  // namespace dimsmith::test
