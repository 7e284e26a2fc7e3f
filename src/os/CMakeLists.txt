add_layer(os fmt::fmt Threads::Threads)
