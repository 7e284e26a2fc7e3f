find_package(nlohmann_json REQUIRED)
add_layer(crew search os cpu_engine opencl_engine)
target_link_libraries(crew PRIVATE nlohmann_json::nlohmann_json)
