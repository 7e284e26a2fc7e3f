add_suite(files files test_support)
