# The frozen host project takes geokos from this folder.
add_subdirectory(../../.. sources)
