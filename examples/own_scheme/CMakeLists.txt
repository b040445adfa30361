cmake_minimum_required(VERSION 3.25)
project(my_physics CXX)
find_package(geokos REQUIRED COMPONENTS driver)
geokos_add_schemes(my_physics HEADER held_suarez.hpp TYPES HeldSuarez)
