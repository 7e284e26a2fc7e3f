add_suite(search search)
