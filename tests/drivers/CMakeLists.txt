add_library(fake_driver MODULE fake_driver.cpp)
target_include_directories(fake_driver PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(fake_driver PRIVATE ${CMAKE_DL_LIBS})

add_suite(drivers test_support nlohmann_json::nlohmann_json)
find_package(nlohmann_json REQUIRED)
add_dependencies(drivers_test fake_driver)
target_compile_definitions(drivers_test PRIVATE FAKE_DRIVER="$<TARGET_FILE:fake_driver>"
                                                POCL_CACHE="${PROJECT_BINARY_DIR}/pocl-cache")
