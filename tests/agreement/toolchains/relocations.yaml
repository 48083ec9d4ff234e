version: 1
source: relocations.sm_80.cuda-12.0.sass
params: {INDEX: 1}
grid: [1]
block: [1]
args: [INDEX]
