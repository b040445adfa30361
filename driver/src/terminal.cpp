#include "geokos/driver/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "geokos/driver/scheme.hpp"

namespace geokos::driver {
namespace {

using namespace std::chrono_literals;
bool progress_is_silenced = false;
int nested_progress = 0;  // only the outermost is shown

}  // namespace

void warn(const std::string& message) { fmt::print(stderr, "{}: warning: {}\n", program().name, message); }

std::string as_command(const std::vector<std::string>& arguments) {
  std::string line = program().name;
  for (const std::string& word : arguments) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_-+=.,/:").find(static_cast<char>(c)) != std::string_view::npos;
    };
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    line += ' ' + (!word.empty() && std::ranges::all_of(word, is_plain) ? word : quoted + '\'');
  }
  return line;
}

std::string format_seconds(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string format_count(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string format_table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line +=
          alignment[i] == '<' ? fmt::format("  {:<{}}", row[i], widths[i]) : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

Progress::Progress(std::size_t total) : total_(total), next_(std::chrono::steady_clock::now() + 1s) {
  ++nested_progress;
}

Progress::~Progress() {
  --nested_progress;
  if (shown_) std::fputs("\r     \r", stderr);
}

void Progress::advance(std::size_t count) {
  done_ += count;
  const auto now = std::chrono::steady_clock::now();
  if (progress_is_silenced || nested_progress > 1 || now < next_ || isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "\r{:3}%", 100 * done_ / total_);
  shown_ = true;
  next_ = now + 200ms;
}

void Progress::silence() { progress_is_silenced = true; }

}  // namespace geokos::driver
