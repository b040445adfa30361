#include "geokos/driver/scheme.hpp"

int main(int argc, char** argv) { return geokos::driver::run_program(geokos::driver::built_in_program(), argc, argv); }
