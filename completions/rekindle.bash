# shellcheck shell=bash
# Completion for bash. rekindle lists the candidates from its own option tables.

_rekindle() {
  local words=() lines=() word i
  # Bash breaks --option=value into three words.
  for ((i = 1; i <= COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if ((i > 1)) && [[ $word == = || (${COMP_WORDS[i - 1]} == = && $word) ]]; then
      words[${#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
  done

  mapfile -t lines < <("${COMP_WORDS[0]/#\~/$HOME}" __complete "${words[@]}" 2>/dev/null)
  COMPREPLY=()
  case ${lines[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words) for word in "${lines[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done ;;
  esac
}

complete -F _rekindle rekindle
