#compdef tgauge
# Zsh completion for tgauge. completion.h describes what `tgauge __complete` prints.

local program=${${(Q)words[1]}/#\~\//$HOME/} line name
local -a lines finished unfinished
lines=("${(@f)$("$program" __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
local kept=${lines[1]#*$'\t'}
[[ -z $kept ]] || compset -p ${#kept}

case ${lines[1]%%$'\t'*} in
  files) _files ;;
  folders) _files -/ ;;
  names)
    for line in "${(@)lines[2,-1]}"; do
      name=${line%%$'\t'*}
      line=${${${line//:/\\:}%$'\t'}/$'\t'/:}
      if [[ $name == *: ]]; then unfinished+=("$line"); else finished+=("$line"); fi
    done
    _describe tgauge finished -- unfinished -S ''
    ;;
esac
