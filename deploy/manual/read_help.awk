# Turns one command's --help into rows of: kind, command, name, value, help, and "repeats" if it may be given again.
# The kinds are command (whose name is its usage), positional, option, subcommand, and note for a line of the footer.

function finish_entry(    words, count, value) {
  if (label == "") return
  count = split(label, words, " ")
  value = kind == "option" && count > 1 && words[2] !~ /^(Excludes:|Needs:|REQUIRED)$/ ? words[2] : ""
  print kind, command, words[1], value, help, (label ~ / \.\.\./ ? "repeats" : "")
  label = ""
}

BEGIN { OFS = "\t" }
NR == 1 { summary = $0 }
/^Usage: / { print "command", command, substr($0, 8), "", summary, ""; understood = 1 }
/^[^ ]/ || /^$/ { finish_entry(); kind = "" }
/^(Positionals|Options|Subcommands):$/ { kind = tolower(substr($0, 1, length($0) - 2)) }
understood && kind == "" && /^[^ ]/ && !/^Usage: / { in_footer = 1 }
in_footer { print "note", command, "", "", $0, "" }

# Help begins in column 31, on the next line if the label reaches that far.
kind != "" && /^  [^ ]/ {
  finish_entry()
  line = $0
  label = substr(line, 1, 30)
  help = substr(line, 31)
}
kind != "" && /^   / {
  label = line
  help = substr($0, 31)
}

END {
  finish_entry()
  if (!understood) {
    print "The layout of `kiln " command " --help` is not one that read_help.awk knows" > "/dev/stderr"
    exit 1
  }
}
