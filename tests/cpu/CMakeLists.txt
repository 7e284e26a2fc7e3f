add_suite(cpu cpu_engine)
