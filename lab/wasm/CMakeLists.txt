add_executable(simulator exports.cpp)
target_link_libraries(simulator PRIVATE hgemmsim_lab)
# Linking with more than -O1 would run Binaryen's optimiser, which takes long and gains little.
target_link_options(simulator PRIVATE -O1 -fwasm-exceptions --no-entry -Wl,--strip-all
  -sMODULARIZE -sEXPORT_NAME=createSimulator -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0
  -sASSERTIONS=0 -sFORCE_FILESYSTEM -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=8MB
  -sEXPORTED_FUNCTIONS=_answer,_malloc,_free
  -sEXPORTED_RUNTIME_METHODS=FS,stringToNewUTF8,UTF8ToString)
