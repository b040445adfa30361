// `geokos plot` hands over to a Python program, which has matplotlib.

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "geokos/driver.hpp"

namespace geokos::driver {

Command plan_plot(const Options& options) {
  return {.execute = [options](const Ranks&) -> ExitCode {
    const auto program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / driver::program().data_folder /
                         "pictures/draw.py";
    if (!exists(program)) fail(program.lexically_normal().string(), " is missing; install geokos again");
    const char* const named = std::getenv("GEOKOS_PYTHON");
    std::vector<std::string> words{named != nullptr ? named : "python3", "-B", program.string()};
    if (!options.picture.empty()) words.push_back("--output=" + options.picture);
    if (options.item) words.push_back(concat("--item=", *options.item));
    words.insert(words.end(), {"--", options.first_file});
    if (!options.second_file.empty()) words.push_back(options.second_file);
    std::vector<char*> pointers(words.size() + 1, nullptr);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    execvp(pointers.front(), pointers.data());
    fail("cannot start ", words.front(), ": ", std::strerror(errno),
         "; expected a Python with matplotlib and h5py, on the PATH or in GEOKOS_PYTHON");
  }};
}

}  // namespace geokos::driver
