add_suite(crew crew cpu_engine test_support)
target_sources(crew_test PRIVATE fake_engine.cpp main.cpp)
