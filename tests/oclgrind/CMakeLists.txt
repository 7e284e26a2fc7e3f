# A program of its own, because Oclgrind's LLVM and PoCL's cannot share a process.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
add_suite(oclgrind opencl_engine)
target_sources(oclgrind_test PRIVATE ../conformance/reference.cpp)
target_compile_definitions(oclgrind_test PRIVATE OCLGRIND_DRIVER="$<$<BOOL:${OCLGRIND_DRIVER}>:${OCLGRIND_DRIVER}>")
