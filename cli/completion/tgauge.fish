# Fish completion for tgauge. completion.h describes what `tgauge __complete` prints.

function __tgauge_complete
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l word (commandline --current-token --cut-at-cursor | string unescape)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -l lines ($program __complete $words[2..] "$word" 2>/dev/null)
    set -l head (string split --max 1 \t -- $lines[1])
    set -l rest (string sub --start (math 1 + (string length -- "$head[2]")) -- "$word")
    switch "$head[1]"
        case names
            string join \n -- "$head[2]"$lines[2..]
        case files
            string join \n -- "$head[2]"(__fish_complete_path "$rest")
        case folders
            string join \n -- "$head[2]"(__fish_complete_path "$rest" | string match --entire --regex '/(?:\t|$)')
    end
end

complete --command tgauge --no-files --arguments '(__tgauge_complete)'
