#include <unistd.h>

#include "base/error.h"
#include "cli/console.h"
#include "cli/repairing.h"
#include "engine/sql.h"
#include "transform/key_versions.h"

namespace dimsmith::cli {
namespace {

Exit history(Invocation& invocation) {
  const Dimension& dimension = *named_dimension(invocation).dimension;
  Engine& engine = *invocation.workspace().engine;
  const DimensionTable table(dimension, invocation.project().connection(dimension.connection),
                             Access::Read);
  const Layout layout = Layout::as_recorded(table);
  const std::string key =
      typed_key(engine, layout, {invocation.arguments.begin() + 1, invocation.arguments.end()});
  const KeyRows versions = read_key_versions(engine, table, layout, key);
  if (versions.count == 0) fail("table '{}' has no version of that key", layout.table.name);

  // Times are shown as tables show them: with a fraction only if there is one.
  const Strings values = spell_each(versions.slots, [](const Slot& slot) {
    if (slot.after.type.kind != Kind::DateTime) return slot.alias;
    return fmt::format(R"(replaceRegexpOne(toString({}), '\\.0*$', ''))", slot.alias);
  });
  const std::string select =
      sql::renamed(fmt::format("SELECT {} FROM ({})", join(values), versions.rows.select),
                   names_of(columns_after(versions.slots)));
  if (!invocation.json()) {
    engine.set({{"output_format_pretty_row_numbers", "0"}});
    print(engine.run(
        select, isatty(STDOUT_FILENO) != 0 ? "PrettyCompactMonoBlock" : "TabSeparatedWithNames"));
    return Exit::Done;
  }
  // The rows stay as the engine printed them: a JSON library would round the long numbers.
  engine.set({{"output_format_json_validate_utf8", "1"}});
  const Strings rows = split(trim(engine.run(select, "JSONEachRow")), '\n');
  print(fmt::format(R"({{"name":"{}","versions":[{}]}})"
                    "\n",
                    invocation.arguments.front(), join(rows, ",")));
  return Exit::Done;
}

}  // namespace

extern const Command kHistory{
    .name = "history",
    .arguments = "NAME KEY...",
    .summary = "shows one key's versions",
    .fewest_arguments = 2,
    .most_arguments = Command::kMany,
    .run = history,
};

}  // namespace dimsmith::cli
