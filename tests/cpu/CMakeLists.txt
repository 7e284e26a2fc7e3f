add_suite(cpu cpu_engine engine_conformance)
