pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
add_layer(cpu_engine search os methods PkgConfig::primesieve PkgConfig::highway Threads::Threads)
optimise_in_quick_builds(cpu_engine)
# These are compiled for other instruction sets, and Highway includes most of them once for each.
set_source_files_properties(arithmetic/fma_kernels.cpp arithmetic/ifma_kernels.cpp methods/extract.cpp methods/presieve.cpp
                            methods/orbit_listing.cpp methods/stack_sieve.cpp methods/tile_sieve.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The kernels' bounds count every rounding, so the compiler must fuse nothing by itself.
target_compile_options(cpu_engine PRIVATE -ffp-contract=off)
# SSE4 adds nothing to SSSE3 here, and arrays cannot hold scalable vectors.
target_compile_definitions(cpu_engine PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
