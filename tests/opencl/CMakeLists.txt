add_suite(opencl opencl_engine cpu_engine engine_conformance)
set_tests_properties(opencl PROPERTIES ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)

# Debian 12 and Ubuntu 24.04 build AMD's device libraries with clang 15 and 17.
find_program(AMD_CLANG NAMES clang-17 clang-15)
find_path(AMD_LIBRARIES ocml.bc PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib/llvm-17/lib/clang/17
          PATH_SUFFIXES amdgcn/bitcode)
set(found $<AND:$<BOOL:${AMD_CLANG}>,$<BOOL:${AMD_LIBRARIES}>>)
target_compile_definitions(opencl_test PRIVATE AMD_CLANG="$<${found}:${AMD_CLANG}>"
                                               AMD_LIBRARIES="${AMD_LIBRARIES}")
