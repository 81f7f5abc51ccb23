#include "cli/command_line.h"

#include <algorithm>
#include <sstream>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/error.h"
#include "data/schema.h"

namespace dimsmith::cli {
namespace {

namespace po = boost::program_options;

const std::vector<Option> kGlobalOptions = {
    {"directory,C", "DIR", "the project folder (default: the current one)"},
    {"env", "NAME", "uses that <environment> of dimsmith.xml, with its own state"},
    {"param", "NAME=VALUE", "sets ${NAME} in project files; may repeat"},
    {"json", "", "prints the result as one JSON object"},
    {"quiet,q", "", "prints only warnings and errors on stderr"},
    {"verbose,v", "", "logs each step with its time"},
    {"log-format", "text|json", "json makes each line on stderr an object"},
    {"help,h", "", "shows this help"},
    {"version", "", "shows the version"},
};

po::options_description describe(const std::string& caption, const std::vector<Option>& options) {
  constexpr unsigned kLineLength = 100;
  po::options_description description(caption, kLineLength);
  for (const Option& option : options) {
    const std::string name(option.name);
    const std::string help(option.help);
    if (option.value.empty()) {
      description.add_options()(name.c_str(), help.c_str());
    } else {
      description.add_options()(name.c_str(),
                                po::value<std::string>()->value_name(std::string(option.value)),
                                help.c_str());
    }
  }
  return description;
}

/// A key such as -1 is an argument.
std::vector<po::option> negative_number(Strings& words) {
  if (!words.front().starts_with('-') || !parse_number<double>(words.front())) return {};
  const po::option argument("", {words.front()});
  words.erase(words.begin());
  return {argument};
}

/// Parses with these options. The others are errors if `strict`, and are passed over if not.
void parse_with(const std::vector<Option>& options, bool strict, const Strings& words,
                Invocation& invocation) {
  const po::options_description description = describe("", options);
  po::command_line_parser parser(words);
  parser.options(description)
      .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
      .extra_style_parser(negative_number)
      .allow_unregistered();
  Invocation parsed;
  try {
    for (const po::option& found : parser.run().options) {
      if (found.position_key >= 0) {
        parsed.arguments.push_back(found.value.at(0));
      } else if (!found.unregistered) {
        parsed.options[found.string_key].push_back(join(found.value));
      } else if (strict) {
        const Strings known = spell_each(
            options, [](const Option& option) { return "--" + split(option.name, ',').front(); });
        const std::string word = split(found.original_tokens.at(0), '=').front();
        fail_usage("unknown option '{}'{}", word, did_you_mean(word, known));
      }
    }
  } catch (const po::error& error) {
    fail_usage("{}", error.what());
  }
  invocation.arguments = std::move(parsed.arguments);
  invocation.options = std::move(parsed.options);
}

/// Whether a word after these would be the command's name.
bool follows_only_options(const std::vector<Option>& options, Strings words) {
  words.emplace_back("?");
  Invocation parsed;
  parse_with(options, false, words, parsed);
  return parsed.arguments == Strings{"?"};
}

}  // namespace

const std::vector<Option>& global_options() { return kGlobalOptions; }

std::string usage_line(const Command& command) {
  return std::string(trim(fmt::format("{} {}", command.name, command.arguments)));
}

const Command* parse_command_line(const Strings& words, Invocation& invocation) {
  // The command's name says which options there are, so a first pass with all of them finds it.
  std::vector<Option> options = kGlobalOptions;
  for (const Command& each : all_commands()) {
    for (const Option& option : each.options) {
      if (find_named(options, option.name) == nullptr) options.push_back(option);
    }
  }
  const auto own = std::ranges::find_if(words, [](const std::string& word) {
    const Command* named = find_named(all_commands(), word);
    return named != nullptr && named->has_own_flags;
  });
  if (own != words.end() && follows_only_options(options, {words.begin(), own})) {
    parse_with(kGlobalOptions, true, {words.begin(), own}, invocation);
    invocation.arguments.assign(own + 1, words.end());
    return find_named(all_commands(), *own);
  }
  parse_with(options, false, words, invocation);
  if (invocation.arguments.empty()) {
    parse_with(kGlobalOptions, true, words, invocation);
    return nullptr;
  }
  const std::string name = invocation.arguments.front();
  const Command* command = find_named(all_commands(), name);
  if (command == nullptr) {
    fail_usage("unknown command '{}'{}", name, did_you_mean(name, names_of(all_commands())));
  }

  options = kGlobalOptions;
  options.insert(options.end(), command->options.begin(), command->options.end());
  parse_with(options, true, words, invocation);
  invocation.arguments.erase(invocation.arguments.begin());

  const auto count = std::ssize(invocation.arguments);
  const bool too_many =
      command->most_arguments != Command::kMany && count > command->most_arguments;
  if ((too_many || count < command->fewest_arguments) && !invocation.has("help")) {
    const bool takes_on = find_named(command->options, "on") != nullptr;
    fail_usage("usage: dimsmith {}{}", usage_line(*command), takes_on ? " --on CONN" : "");
  }
  return command;
}

std::string help_text(const Command* command) {
  std::ostringstream text;
  if (command == nullptr) {
    text << fmt::format("dimsmith {}.\n\nUsage: dimsmith {}\n\nCommands:\n", kPurpose, kSynopsis);
    size_t width = 0;
    for (const Command& each : all_commands()) width = std::max(width, usage_line(each).size());
    for (const Command& each : all_commands()) {
      text << fmt::format("  {:<{}}  {}\n", usage_line(each), width, each.summary);
    }
  } else {
    text << fmt::format("dimsmith {} {}.\n\nUsage: dimsmith [OPTIONS] {}\n", command->name,
                        command->summary, usage_line(*command));
    if (!command->options.empty()) text << '\n' << describe("Options", command->options);
  }
  text << '\n'
       << describe("Global options", kGlobalOptions)
       << fmt::format("\nExit codes: {}.\n", kExitCodes);
  return text.str();
}

}  // namespace dimsmith::cli
