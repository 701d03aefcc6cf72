# The man page's commands, from the rows of read_help.awk.

function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/`/, "", text)
  return text
}

function entry(label) { print ".TP\n" label "\n\\&" escaped($5) }

$1 == "command" && $2 == "" { print ".SH OPTIONS" }
$1 == "command" && $2 != "" {
  if (!commands++) print ".SH COMMANDS"
  print ".SS \"" escaped($3) "\"\n\\&" escaped($5) "."
}
$1 == "note" && $2 != "" {
  if (noted != $2) print ".PP"
  noted = $2
  print ".nf\n\\&" escaped($5) "\n.fi"
}
$1 == "positional" { entry("\\fI" escaped($3) "\\fR") }
$1 == "option" && ($2 == "" || $3 !~ /--help$/) {
  names = escaped($3)
  gsub(/,/, ", ", names)
  entry("\\fB" names "\\fR" ($4 == "" ? "" : " \\fI" escaped($4) "\\fR"))
}
