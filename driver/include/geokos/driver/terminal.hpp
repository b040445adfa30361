#pragma once
// Results go to standard output; progress, warnings and errors to standard error.

#include <chrono>
#include <string>
#include <vector>

namespace geokos::driver {

void warn(const std::string& message);

/// The program's name and these arguments, as a shell takes them.
std::string as_command(const std::vector<std::string>& arguments);

/// "12.3 ms".
std::string format_seconds(double seconds);
/// "65,536".
std::string format_count(double count);
inline std::string format_count(std::size_t count) { return format_count(static_cast<double>(count)); }

/// Aligned columns; the first row is the heading. `alignment` has '<' or '>' for each column.
std::string format_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

/// Shows a percentage, but only on a terminal and after a second.
class Progress {
 public:
  explicit Progress(std::size_t total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void advance(std::size_t count);
  static void silence();

 private:
  std::size_t total_, done_ = 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace geokos::driver
