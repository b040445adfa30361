#include "run_identity.hpp"

#include <algorithm>
#include <set>

#include "geokos/io/checksum.hpp"
#include "geokos/io/window_file.hpp"

namespace geokos::driver {
namespace {

/// Reading a larger input once more would delay the run, so its path, size and time stand for its contents.
constexpr std::size_t most_digested_bytes = std::size_t{1} << 30;
constexpr std::string_view digest_prefix = "xxh3 ";

/// Empty if the file is too large. A window file's header stands for it, if that has the windows' checksums.
std::string digest_of_input(const std::filesystem::path& path) {
  const std::size_t bytes = io::is_window_file(path) ? io::WindowFile(path).identifying_bytes() : file_size(path);
  return bytes <= most_digested_bytes ? concat(digest_prefix, io::checksum_of_file(path, bytes)) : "";
}

/// An input, as the line "# STAMP; DIGEST; PATH". The first release wrote the stamp alone.
struct InputMark {
  std::string stamp, digest, path;

  static std::string line_of(const std::filesystem::path& path) {
    return concat("# ", file_size(path), " bytes, written at ", last_write_time(path).time_since_epoch().count(), "; ",
                  digest_of_input(path), "; ", resolved_path(path), '\n');
  }

  explicit InputMark(std::string_view line) {
    for (std::string* part : {&stamp, &digest}) {
      const std::size_t end = std::min(line.find("; "), line.size());
      *part = line.substr(0, end);
      line.remove_prefix(std::min(end + 2, line.size()));
    }
    path = line;
  }
};

struct ParsedIdentity {
  Config::Values settings;
  std::map<std::string, InputMark> inputs;  ///< by path
  std::set<std::string> stamps;

  ParsedIdentity(std::string_view text, std::string_view free_keys) {
    io::take_line(text);  // the version decides nothing
    std::string toml;
    for (const std::string_view line : io::split_lines(text)) {
      if (line.starts_with("# ")) {
        const InputMark mark(line);
        stamps.insert(mark.stamp);
        inputs.emplace(mark.path, mark);
      } else {
        toml += concat(line, '\n');
      }
    }
    settings = Config(toml, "its identity").given();
    // How far the run goes and what it writes change no state, but for the sums of means and of samples.
    const bool has_means = settings.contains("output.mean") && settings.at("output.mean") == Config::Names{"true"};
    const bool has_samples = settings.contains("input.observations");
    std::erase_if(settings, [&](const auto& entry) {
      const std::string& key = entry.first;
      if (key == "output.mean" || key == "output.every_hours") return !has_means;
      return io::lists(free_keys, key) || key.starts_with("output.") || (key == "transport.days" && !has_samples);
    });
  }

  [[nodiscard]] const InputMark* input(const std::string& path) const {
    const auto found = inputs.find(path);
    return found == inputs.end() ? nullptr : &found->second;
  }
};

/// Whether our input has the contents of the one that the stored run had in its place.
bool is_same_input(const InputMark& ours, const ParsedIdentity& stored, const std::string& their_path) {
  const InputMark* theirs = stored.input(their_path);
  if (theirs == nullptr) return ours.path == their_path && stored.stamps.contains(ours.stamp);
  if (theirs->digest.starts_with(digest_prefix)) return ours.digest == theirs->digest;
  return ours.path == their_path && ours.stamp == theirs->stamp;
}

/// Nothing if a key that both runs have means the same in both.
std::optional<std::string> difference_in(const std::string& key, const ParsedIdentity& now,
                                         const ParsedIdentity& stored) {
  const Config::Names &ours = now.settings.at(key), &theirs = stored.settings.at(key);
  if (ours.size() != theirs.size()) return concat(key, " has ", ours.size(), " values, but had ", theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const InputMark* input = now.input(ours[i]);
    if (input != nullptr ? is_same_input(*input, stored, theirs[i]) : ours[i] == theirs[i]) continue;
    return ours[i] == theirs[i] ? concat(key, " is ", ours[i], ", which has changed")
                                : concat(key, " is ", ours[i], ", but was ", theirs[i]);
  }
  return std::nullopt;
}

}  // namespace

RunIdentity::RunIdentity(const Config& config, const std::vector<std::filesystem::path>& inputs)
    : text_(concat("geokos ", version, '\n', config.resolved())), given_(config.given()) {
  for (const std::filesystem::path& path : std::set(inputs.begin(), inputs.end())) text_ += InputMark::line_of(path);
}

std::vector<std::string> RunIdentity::differences_from(std::string_view stored_text, std::string_view free_keys) const {
  const ParsedIdentity now(text_, free_keys), stored(stored_text, free_keys);
  std::vector<std::string> differences;
  for (const auto& [key, values] : now.settings) {
    if (stored.settings.contains(key)) {
      if (const auto difference = difference_in(key, now, stored)) differences.push_back(*difference);
    } else if (given_.contains(key)) {
      differences.push_back(concat(key, " is ", io::join(values, ", "), ", but was not given"));
    }
  }
  for (const auto& [key, values] : stored.settings) {
    if (!now.settings.contains(key))
      differences.push_back(concat(key, " is not given, but was ", io::join(values, ", ")));
  }
  for (const auto& [path, input] : now.inputs) {  // also those that no key names in full
    if (differences.empty() && stored.input(path) != nullptr && !is_same_input(input, stored, path))
      differences.push_back(path + " has changed");
  }
  return differences;
}

}  // namespace geokos::driver
