# Bash completion for tgauge. completion.h describes what `tgauge __complete` prints.

_tgauge() {
  # COMP_WORDS is also split at : and =, so the line is split again. Without -r, "\ " stays a space.
  local line=${COMP_LINE:0:COMP_POINT} words
  read -a words <<<"${line}_"
  words[-1]=${words[-1]%_}
  # Readline replaces only $2, which is the part of the word after its last : or =.
  local fixed=${words[-1]%"$2"} kind kept name
  COMPREPLY=()
  {
    IFS=$'\t' read -r kind kept
    while IFS=$'\t' read -r name _; do
      name=$kept$name
      COMPREPLY+=("${name#"$fixed"}")
    done
  } < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    names) [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace ;;
  esac
}

complete -F _tgauge tgauge
