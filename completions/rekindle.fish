# Completion for fish. rekindle lists the candidates from its own option tables.

function __rekindle_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines ($words[1] __complete $words[2..-1] "$typed" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$typed")
    set -l value (string replace -r -- '^--[^=]*=' '' "$typed")

    set -l candidates $lines[2..-1]
    switch "$lines[1]"
        case files
            set candidates (__fish_complete_path "$value")
        case folders
            set candidates (__fish_complete_directories "$value")
    end
    for candidate in $candidates
        printf '%s%s\n' "$option" $candidate
    end
end

complete -c rekindle -f -a '(__rekindle_complete)'
