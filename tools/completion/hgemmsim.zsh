#compdef hgemmsim
# Completes hgemmsim's commands, options, kernels, GPUs and keys in zsh.
_hgemmsim() {
  local -a found
  found=(${(f)"$(${~words[1]} completion --line "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( ! $#found )); then
    _files
  elif [[ $found[1] == *= ]]; then
    compadd -S '' -a found
  else
    compadd -a found
  fi
}
if [[ $funcstack[1] == _hgemmsim ]]; then _hgemmsim; else compdef _hgemmsim hgemmsim; fi
