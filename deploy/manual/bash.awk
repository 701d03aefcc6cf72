# The entries of the bash completion's table, from the rows of read_help.awk.

function key(word) { return "kiln" ($2 == "" ? "" : " " $2) (word == "" ? "" : " " word) }
function add(word, kind) { print "    ['" key(word) "']=" kind }

$1 == "subcommand" { add($3, "command") }
$1 == "positional" && $3 == "file" { add("", "takes_file") }
$1 == "option" {
  count = split($3, names, ",")
  for (each = 1; each <= count; ++each) {
    add(names[each], $4 == "" ? "flag" : $4 == "FOLDER" ? "folder" : $4 ~ /^(FILE|PATH)$/ ? "file" : "text")
  }
}
