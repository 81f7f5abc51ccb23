#include <catch2/catch.hpp>
#include <zip.h>

#include "support/file_sample.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

struct Book {
  /// The attributes of each <sheet>, and what its <sheetData> holds.
  std::vector<std::pair<std::string, std::string>> sheets;
  std::string shared;
  std::string properties;
};

/// Styles 1 to 6: a date, a date and time, a time, a duration, a postcode, an amount.
const std::string kStyles = R"(<styleSheet><numFmts>
    <numFmt numFmtId="164" formatCode="00000"/>
    <numFmt numFmtId="165" formatCode="[Red]#,##0.00\ &quot;days&quot;"/></numFmts>
    <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="21"/>
    <xf numFmtId="46"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>)";

std::string link(const std::string& kind, const std::string& target) {
  return fmt::format(R"(<Relationship Id="{1}" Type="http://x/{0}" Target="{1}"/>)", kind, target);
}

std::string xlsx(const Book& book) {
  std::map<std::string, std::string> parts = {
      {"_rels/.rels", "<R>" + link("officeDocument", "/xl/workbook.xml") + "</R>"},
      {"xl/styles.xml", kStyles},
      {"xl/texts.xml", "<sst>" + book.shared + "</sst>"}};
  std::string links = link("styles", "styles.xml") + link("sharedStrings", "texts.xml");
  std::string sheets;
  for (const auto& [attributes, rows] : book.sheets) {
    const std::string name = fmt::format("s{}.xml", parts.size());
    parts["xl/" + name] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>";
    links += link("worksheet", name);
    sheets += fmt::format(R"(<sheet {} r:id="{}"/>)", attributes, name);
  }
  parts["xl/_rels/workbook.xml.rels"] = "<R>" + links + "</R>";
  parts["xl/workbook.xml"] = "<workbook>" + book.properties + sheets + "</workbook>";

  const TestProject folder;
  zip_t* archive = zip_open(folder.path("a").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, text] : parts) {
    zip_file_add(archive, name.c_str(), zip_source_buffer(archive, text.data(), text.size(), 0), 0);
  }
  REQUIRE(zip_close(archive) == 0);
  return folder.read("a");
}

std::string text(const std::string& value) {
  return "<c t='inlineStr'><is><t>" + value + "</t></is></c>";
}

std::string row(const std::string& cells) { return "<row>" + cells + "</row>"; }

}  // namespace

TEST_CASE("a workbook reads as its CSV does", "[files]") {
  // Written by openpyxl, with a title above the header and an empty sheet.
  const Sample sample("a.xlsx", read_file(repository_path("tests/data/prices.xlsx")));
  CHECK(sample.types() ==
        "id Int64, name String, zip String, price Nullable(Decimal(38, 10)), day Date32, "
        "seen DateTime64(6, 'UTC'), active Bool");
  CHECK(sample.rows() ==
        R"((1,'Zoë, "Z"\nline','01234',1.234,'2024-01-31','2024-01-31 10:15:30.500000',true),)"
        "(2,' b ','90210',NULL,'1999-12-01','2024-02-01 00:00:00.000000',false)");
}

TEST_CASE("each kind of cell keeps its value", "[files]") {
  const auto [cell, value] = GENERATE(table<std::string, std::string>({
      {"<c><v>1.1000000000000001</v></c>", "1.1"},
      {"<c><v>0.30000000000000004</v></c>", "0.30000000000000004"},
      {"<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>", "0.3"},
      {"<c><v>9007199254740993</v></c>", "9007199254740993"},
      {"<c><v>1.23456789012345E+19</v></c>", "12345678901234500000"},
      {"<c><v>1E-5</v></c>", "0.00001"},
      {"<c s='1'><v>59</v></c>", "1900-02-28"},
      {"<c s='1'><v>61</v></c>", "1900-03-01"},
      {"<c s='1'><v>2958465</v></c>", "9999-12-31"},
      {"<c s='1'><v>45322.5</v></c>", "2024-01-31 12:00:00"},
      {"<c s='2'><v>45322.999988425923</v></c>", "2024-01-31 23:59:59"},
      {"<c s='3'><v>0.42708333333333331</v></c>", "10:15:00"},
      {"<c s='4'><v>1.5</v></c>", "36:00:00"},
      {"<c s='5'><v>1234</v></c>", "01234"},
      {"<c s='6'><v>45322</v></c>", "45322"},
      {"<c t='e'><f>1/0</f><v>#DIV/0!</v></c>", "#DIV/0!"},
      {"<c t='str'><f>x</f><v></v></c>", ""},
      {"<c t='s'><v>1</v></c>", "ab\\r_x0041_"},
  }));
  CAPTURE(cell);
  const Book book{{{"name='a'", row(text("k") + text("v")) + row(text("k") + cell)}},
                  "<si><t/></si><si><r><t>a</t></r><r><t>b_x000D__x005F_x0041_</t></r>"
                  "<rPh><t>reading</t></rPh></si>"};
  CHECK(Sample("a.xlsx", xlsx(book), "v String").rows("v") == "('" + value + "')");
}

TEST_CASE("the sheet is stated where several have values", "[files]") {
  const std::string header = row(text("d"));
  Book book{{{"name='Notes' state='hidden'", row(text("x"))},
             {"name='Jan'", header + row("<c s='1'><v>1</v></c>")}},
            "",
            "<workbookPr date1904='1'/>"};
  CHECK(Sample("a.xlsx", xlsx(book)).rows() == "('1904-01-02')");
  book.sheets.emplace_back("name='Feb'",
                           header + row(text("a\nb")) + "<row r='9'>" + text("long") + "</row>");
  Sample sample("a.xlsx", xlsx(book), "d FixedString(3)");
  CHECK_THROWS_WITH(sample.read(),
                    Contains(R"('Jan', 'Feb'; state which to read, such as sheet="Jan")"));
  sample.source.text.sheet = "feb";
  CHECK_THROWS_WITH(sample.read(), Contains("a.xlsx: row 9: column 'd' holds 'long'"));
  sample.source.text.sheet = "Mar";
  CHECK_THROWS_WITH(sample.read(), Contains("it has no sheet 'Mar'; it has 'Notes', 'Jan', 'Feb'"));
  book.sheets.emplace_back("name='Table'",
                           row(text("a") + text("b")) + row(text("x") + text("0,5")));
  CHECK(Sample("a.xlsx", xlsx(book)).rows() == "('x',0.5)");
}

TEST_CASE("a broken workbook is refused", "[files]") {
  const auto of = [](const std::string& rows) { return xlsx({{{"name='a'", rows}}}); };
  const std::string whole = of(row(text("a")));
  for (const auto& [content, message] : std::map<std::string, std::string>{
           {whole.substr(0, whole.size() - 30), "it is cut short, or is not an xlsx workbook"},
           {"\xd0\xcf\x11\xe0 and more", "it is an .xls workbook, or has a password"},
           {of("<row><c>"), "it is damaged"},
           {of("<row r='99999999999'/>"), "a cell is out of place"},
           {of(row("<c t='s'><v>7</v></c>")), "refers to a text that the workbook lacks"},
           {of(row("<c r='A1'><f>1+1</f><v/></c>")), "cell A1 has a formula but no result"},
           {of("<row r='1000000'><c r='XFD1000000'><v>1</v></c></row>"),
            "over 200 million cells"}}) {
    CHECK_THROWS_WITH(Sample("a.xlsx", content).read(), Contains(message));
  }
  CHECK_THROWS_WITH(Sample("a.csv", whole).read(), Contains("is its format xlsx?"));
}

}  // namespace dimsmith::test
