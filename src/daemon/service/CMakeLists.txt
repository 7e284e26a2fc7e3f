find_package(nlohmann_json REQUIRED)
add_layer(service crew files nlohmann_json::nlohmann_json)
