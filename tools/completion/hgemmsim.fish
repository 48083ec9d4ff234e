# Completes hgemmsim's commands, options, kernels, GPUs and keys in fish.
function __hgemmsim_words
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    command -q $program; or return
    $program completion --line (commandline -cp) 2>/dev/null
end
complete -c hgemmsim -a '(__hgemmsim_words)'
