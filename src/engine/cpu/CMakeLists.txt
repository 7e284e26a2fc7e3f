add_layer(cpu_engine search os PkgConfig::primesieve Threads::Threads)
