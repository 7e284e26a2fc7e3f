add_layer(search PkgConfig::gmp fmt::fmt)
