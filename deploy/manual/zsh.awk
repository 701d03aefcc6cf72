# One zsh completion function for each command, from the rows of read_help.awk.

function quoted(text) {
  gsub(/'/, "'\"'\"'", text)
  return "'" text "'"
}

function escaped(text) {
  gsub(/\[|\]|:|\\/, "\\\\&", text)
  gsub(/`/, "", text)
  return text
}

function finish_command() {
  if (name == "") return
  print name "() {"
  if (subcommands == "") print "  _arguments -s" arguments
  else print "  local -a subcommands=(" subcommands "\n  )\n  _kiln_choose " name arguments
  print "}\n"
}

$1 == "command" {
  finish_command()
  name = "_kiln_command" ($2 == "" ? "" : "_" $2)
  gsub(/ /, "_", name)
  arguments = subcommands = ""
}
$1 == "subcommand" { subcommands = subcommands "\n    " quoted($3 ":" escaped($5)) }
$1 == "positional" { arguments = arguments " \\\n    " quoted(":" escaped($5) ":" ($3 == "file" ? "_files" : " ")) }
$1 == "option" {
  action = $4 == "FOLDER" ? "_files -/" : $4 ~ /^(FILE|PATH)$/ ? "_files" : " "
  count = split($3, names, ",")
  for (each = 1; each <= count; ++each) {
    specification = ($6 == "" ? "" : "*") names[each] ($4 == "" ? "" : names[each] ~ /^--/ ? "=" : "+")
    specification = specification "[" escaped($5) "]" ($4 == "" ? "" : ":" escaped($4) ":" action)
    arguments = arguments " \\\n    " quoted(specification)
  }
}
END { finish_command() }
