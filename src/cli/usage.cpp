#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/command_line.h"
#include "cli/console.h"

// The table of commands, as a manual page and as a completion script.
namespace dimsmith::cli {
namespace {

/// "--help", then "-h".
Strings flags_of(const Option& option) {
  Strings flags = split(option.name, ',');
  for (std::string& flag : flags) flag.insert(0, flag.size() == 1 ? "-" : "--");
  return flags;
}

std::string roff_text(std::string_view text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

std::string roff_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff_text(join(flags_of(option))),
                        roff_text(option.value), roff_text(option.help));
  }
  return text;
}

std::string manual_page() {
  std::string commands;
  for (const Command& command : all_commands()) {
    commands += fmt::format(".SS {}\n{}\n{}", roff_text(usage_line(command)),
                            roff_text(command.summary), roff_options(command.options));
  }
  return fmt::format(R"(.TH DIMSMITH 1 "" "{}"
.SH NAME
dimsmith \- {}
.SH SYNOPSIS
.B dimsmith
{}
.SH OPTIONS
{}.SH COMMANDS
{}.SH EXIT STATUS
{}.
.SH SEE ALSO
The whole manual is in \fIshare/doc/dimsmith\fR under the prefix, which is \fI/usr\fR for the package.
)",
                     trim(version_line()), kPurpose, kSynopsis, roff_options(global_options()),
                     commands, kExitCodes);
}

std::string flag_list(const std::vector<Option>& options, bool only_with_value = false) {
  Strings flags;
  for (const Option& option : options) {
    if (!only_with_value || !option.value.empty()) flags.push_back(join(flags_of(option), " "));
  }
  return join(flags, " ");
}

std::string bash_completion() {
  std::string cases;
  std::string named;
  for (const Command& command : all_commands()) {
    cases += fmt::format("      {}) flags+=' {}' valued+=' {}' ;;\n", command.name,
                         flag_list(command.options), flag_list(command.options, true));
    if (contains(command.arguments, "NAME")) named += fmt::format("{} ", command.name);
  }
  const Strings commands = spell_each(all_commands(), std::mem_fn(&Command::name));
  return fmt::format(R"sh(# Completion for dimsmith, as `dimsmith usage bash` prints it.
_dimsmith() {{
  local flags='{}' valued='{}' commands='{}' named=' {}'
  local current=${{COMP_WORDS[COMP_CWORD]}} command='' folder=. i word file
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${{COMP_WORDS[i]}}
    if [[ " $valued " == *" $word "* ]]; then
      ((++i < COMP_CWORD)) || return 0
      [[ $word != -C && $word != --directory ]] || folder=${{COMP_WORDS[i]}}
    elif [[ -z $command && " $commands " == *" $word "* ]]; then
      command=$word
      case $command in
{}      esac
    fi
  done
  if [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$current")
  elif [[ -z $command ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
  elif [[ $named == *" $command "* ]]; then
    for file in "$folder"/{{transforms,dictionaries,jobs}}/"$current"*.xml; do
      word=${{file##*/}}
      [[ ! -e $file || $word == *[^A-Za-z0-9_.-]* ]] || COMPREPLY+=("${{word%.xml}}")
    done
  fi
}}
complete -o default -F _dimsmith dimsmith
)sh",
                     flag_list(global_options()), flag_list(global_options(), true),
                     join(commands, " "), named, cases);
}

Exit print_usage(Invocation& invocation) {
  const std::string& form = invocation.arguments.front();
  if (form != "man" && form != "bash") {
    fail_usage("usage takes man or bash, not {}", show_value(form));
  }
  const std::string text = form == "man" ? manual_page() : bash_completion();
  invocation.json() ? print_json({{form, text}}) : print(text);
  return Exit::Done;
}

}  // namespace

extern const Command kUsage{
    .name = "usage",
    .arguments = "man|bash",
    .summary = "prints the manual page, or the completion script",
    .fewest_arguments = 1,
    .most_arguments = 1,
    .run = print_usage,
};

}  // namespace dimsmith::cli
