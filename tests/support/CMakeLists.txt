# Suites that run the real program link to this.
add_layer(test_support)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PRIVATE MFAKTD_PROGRAM="$<TARGET_FILE:mfaktd>"
                                                MFAKTD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(test_support mfaktd)
