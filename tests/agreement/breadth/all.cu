// One module compiles in half the time that five do.
#include "arithmetic.cu"
#include "control.cu"
#include "cooperation.cu"
#include "functions.cu"
#include "matrices.cu"
