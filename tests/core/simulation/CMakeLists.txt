# It links the core and nothing else, which shows that the core needs nothing else.
carom_add_test(simulation_test SOURCES bindings_test.cpp hockey_test.cpp sandbox_test.cpp LIBRARIES carom_core)
