# Completes hgemmsim's commands, options, kernels, GPUs and keys in bash.
_hgemmsim() {
  local line=${COMP_LINE:0:COMP_POINT}
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" completion --line "$line" 2>/dev/null)
  # Bash starts a new word after '='.
  local word=${line##* }
  if [[ $word == *=* && $COMP_WORDBREAKS == *=* ]]; then
    COMPREPLY=("${COMPREPLY[@]#"${word%=*}"=}")
  fi
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null || true; fi
}
complete -o default -F _hgemmsim hgemmsim
