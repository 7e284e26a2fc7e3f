pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
find_package(nlohmann_json REQUIRED)

add_layer(files search os)
target_link_libraries(files PRIVATE PkgConfig::inih nlohmann_json::nlohmann_json)
target_compile_definitions(files PRIVATE MFAKTD_VERSION="${PROJECT_VERSION}")
