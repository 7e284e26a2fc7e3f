# The fuzzers need clang; scripts/fuzz builds and runs them. Any other build only compiles them.
option(MFAKTD_FUZZ "Link the fuzzers with libFuzzer" OFF)

foreach(reader worktodo checkpoint results)
  if(MFAKTD_FUZZ)
    add_executable(${reader}_fuzzer ${reader}_fuzzer.cpp)
    target_link_options(${reader}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${reader}_fuzzer OBJECT ${reader}_fuzzer.cpp)
  endif()
  target_link_libraries(${reader}_fuzzer PRIVATE files)
endforeach()
