// Usage: kiln_manual TEMPLATES
//
// Writes the man page and the shell completions into the current folder, from the program's own list of its commands.

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "app/command_line.h"

namespace kiln {
namespace {

using Option = CommandHelp::Option;
using Replacements = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string replaced(std::string text, Replacements replacements) {
  for (const auto& [from, to] : replacements) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }
  return text;
}

// Joins the text of a command and of all those below it.
std::string for_all(const CommandHelp& command, std::string (*write)(const CommandHelp&)) {
  std::string text = write(command);
  for (const CommandHelp& below : command.subcommands) text += for_all(below, write);
  return text;
}

// `choices` is what to say of a flag, a folder, a file and any other text.
const char* by_kind(const Option& option, const std::array<const char*, 4>& choices) {
  if (option.value.empty()) return choices[0];
  if (option.value == "FOLDER") return choices[1];
  return option.value == "FILE" || option.value == "PATH" ? choices[2] : choices[3];
}

std::string roff(const std::string& text) { return replaced(text, {{"\\", "\\e"}, {"-", "\\-"}, {"`", ""}}); }

std::string man_entry(const std::string& label, const std::string& help) {
  return fmt::format(".TP\n{}\n\\&{}\n", label, roff(help));
}

std::string man_entry(const Option& option) {
  const std::string names = roff(fmt::format("{}", fmt::join(option.names, ", ")));
  const std::string value = option.value.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(option.value));
  return man_entry(fmt::format("\\fB{}\\fR{}", names, value), option.help);
}

std::string man_section(const CommandHelp& command) {
  std::string text = fmt::format(".SS \"{}\"\n\\&{}.\n", roff(command.usage), roff(command.help));
  for (const auto& [name, help] : command.positionals) text += man_entry(fmt::format("\\fI{}\\fR", roff(name)), help);
  for (const Option& option : command.options) {
    if (option.names.back() != "--help") text += man_entry(option);
  }
  if (command.footer.empty()) return text;
  return text + fmt::format(".PP\n.nf\n\\&{}\n.fi\n", replaced(roff(command.footer), {{"\n", "\n\\&"}}));
}

std::string man_page(const CommandHelp& program) {
  std::string text = ".SH OPTIONS\n";
  for (const Option& option : program.options) text += man_entry(option);
  text += ".SH COMMANDS\n";
  for (const CommandHelp& command : program.subcommands) text += for_all(command, man_section);
  return text;
}

std::string bash_entries(const CommandHelp& command) {
  std::string text;
  const auto add = [&](const std::string& words, const char* kind) {
    text += fmt::format("    ['{}']={}\n", words, kind);
  };
  for (const auto& positional : command.positionals) {
    if (positional.name == "file") add(command.path, "takes_file");
  }
  for (const Option& option : command.options) {
    for (const std::string& name : option.names)
      add(command.path + " " + name, by_kind(option, {"flag", "folder", "file", "text"}));
  }
  for (const CommandHelp& below : command.subcommands) add(below.path, "command");
  return text;
}

std::string zsh_text(const std::string& text) {
  return replaced(text, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}, {"`", ""}, {"'", R"('"'"')"}});
}

std::string zsh_argument(const Option& option, const std::string& name) {
  const std::string start = (option.repeats ? "*" : "") + name;
  if (option.value.empty()) return fmt::format("{}[{}]", start, zsh_text(option.help));
  return fmt::format("{}{}[{}]:{}:{}", start, name.starts_with("--") ? "=" : "+", zsh_text(option.help),
                     zsh_text(option.value), by_kind(option, {"", "_files -/", "_files", " "}));
}

std::string zsh_function(const CommandHelp& command) {
  const std::string function = replaced(command.path, {{"kiln", "_kiln_command"}, {" ", "_"}});
  std::string arguments;
  for (const auto& [name, help] : command.positionals)
    arguments += fmt::format(" \\\n    ':{}:{}'", zsh_text(help), name == "file" ? "_files" : " ");
  for (const Option& option : command.options) {
    for (const std::string& name : option.names) arguments += fmt::format(" \\\n    '{}'", zsh_argument(option, name));
  }
  if (command.subcommands.empty()) return fmt::format("{}() {{\n  _arguments -s{}\n}}\n\n", function, arguments);
  std::string subcommands;
  for (const CommandHelp& below : command.subcommands)
    subcommands += fmt::format("\n    '{}:{}'", below.name, zsh_text(below.help));
  return fmt::format("{0}() {{\n  local -a subcommands=({1}\n  )\n  _kiln_choose {0}{2}\n}}\n\n", function, subcommands,
                     arguments);
}

bool fill(const std::filesystem::path& form, const char* output, const std::string& generated) {
  std::ostringstream text;
  text << std::ifstream(form).rdbuf();
  std::ofstream file(output);
  file << replaced(text.str(), {{"@VERSION@", KILN_VERSION}, {"@GENERATED@\n", generated}}) << std::flush;
  if (text && file) return true;
  fmt::print(stderr, "cannot make {} from {}\n", output, form.string());
  return false;
}

bool write_manual(const std::filesystem::path& templates) {
  const CommandHelp program = describe_command_line();
  return fill(templates / "kiln.1.in", "kiln.1", man_page(program)) &&
         fill(templates / "kiln.bash.in", "kiln.bash", for_all(program, bash_entries)) &&
         fill(templates / "kiln.zsh.in", "_kiln", for_all(program, zsh_function));
}

}  // namespace
}  // namespace kiln

int main(int count, char** words) { return count == 2 && kiln::write_manual(words[1]) ? 0 : 1; }
