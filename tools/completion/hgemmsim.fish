# Completes hgemmsim's commands, options, kernels, GPUs and keys in fish.
function __hgemmsim_words
    set -l program (commandline -opc)[1]
    $program completion --line (commandline -cp) 2>/dev/null
end
complete -c hgemmsim -a '(__hgemmsim_words)'
