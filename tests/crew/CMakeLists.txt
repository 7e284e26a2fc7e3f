add_suite(crew crew service cpu_engine test_support)
target_sources(crew_test PRIVATE fake_engine.cpp main.cpp)
