#include "geokos/io/wyoming.hpp"

#include <algorithm>

#include "ascent.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/text.hpp"
#include "sounding_table.hpp"

namespace geokos::io {
namespace {

bool is_rule_or_blank(std::string_view line) {
  return line.find_first_not_of("-= \t;,|\"\x1a") == std::string_view::npos;
}

std::string without_tags(std::string_view line) {
  std::string text;
  bool in_tag = false;
  for (const char c : line) {
    if (c == '<' || c == '>') {
      in_tag = c == '<';
    } else if (!in_tag) {
      text += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  text.erase(text.find_last_not_of(concat(separators, '"')) + 1);  // a spreadsheet's empty cells
  return std::string(trim(text));
}

bool is_prose(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " \t;,|\"");
  const bool is_damaged_row = words.size() > 2 && std::all_of(words.begin() + 1, words.end(), is_number);
  return !words.empty() && !is_number(words[0]) && !is_missing(words[0]) && !is_damaged_row;
}

/// Reads a page of Wyoming's or of the Storm Prediction Center's line by line.
class PageReader {
 public:
  PageReader(std::string_view page, const std::string& origin)
      : plain_(with_plain_characters(std::string(page))), lines_(split_lines(plain_)), origin_(origin) {
    for (; at_ < lines_.size(); ++at_) {
      try {
        read_line();
      } catch (const Error& error) {
        ascents_.back().record_fault(error.what());
        table_.reset();
      }
    }
    if (table_ && (inside_pre_ || inside_raw_)) {
      ascents_.back().record_fault(concat(origin, ":", lines_.size(), ": the page ends inside its table; expected ",
                                          inside_pre_ ? "</PRE>" : "%END%", ". Save it again"));
    }
  }

  /// None if there is no table.
  [[nodiscard]] std::vector<Sounding> soundings() const {
    std::vector<Sounding> found(ascents_.size());
    std::ranges::transform(ascents_, found.begin(), &Ascent::in_order);
    return found;
  }

 private:
  [[nodiscard]] std::string place() const { return concat(origin_, ":", at_ + 1); }

  void read_line() {
    const std::string_view line = lines_[at_];
    const std::string lower = to_lower(trim(line));
    if (lower.find("</pre") != std::string::npos) inside_pre_ = false;
    if (lower.ends_with("<pre>")) inside_pre_ = true;
    if (lower.starts_with('<') || lower.starts_with('%') || lower.starts_with("station information")) table_.reset();

    if (lower.starts_with("%title%") && at_ + 1 < lines_.size()) {
      const std::string title = without_tags(lines_[++at_]);
      const std::vector<std::string_view> words = split(title, " ");
      title_ = join({words.begin(), words.end()}, " ");
    } else if (lower.starts_with("%raw%")) {
      // The Storm Prediction Center's columns are always these, whatever it calls them.
      start_table(SoundingTable::headed_by("PRES,HGHT,TEMP,DWPT,DRCT,SKNT"), true);
    } else if (lower.starts_with("<h2") || lower.find(" observations at ") != std::string::npos) {
      title_ = without_tags(line);
      table_.reset();
    } else if (const auto headed = SoundingTable::headed_by(line)) {
      start_table(headed, false);
    } else if (table_ && !is_rule_or_blank(line) && !lower.starts_with("# ")) {
      read_row(*table_, line);
    }
  }

  void start_table(const std::optional<SoundingTable>& headed, bool is_raw) {
    const std::string heading = place();
    ascents_.emplace_back(title_.empty() ? heading : title_);
    title_.clear();
    footer_fault_.clear();
    inside_raw_ = is_raw;
    table_ = headed;
    while (at_ + 1 < lines_.size() && is_rule_or_blank(lines_[at_ + 1])) ++at_;
    const std::string_view below = is_raw ? "0" : at_ + 1 < lines_.size() ? lines_[at_ + 1] : "";
    if (table_ && table_->find_units(below, heading)) ++at_;
  }

  /// Words are a footer, unless rows follow them.
  void read_row(const SoundingTable& table, std::string_view line) {
    try {
      ascents_.back().add(table.parse(line, place()), place());
    } catch (const Error& error) {
      if (footer_fault_.empty() && !is_prose(line)) throw;
      if (footer_fault_.empty()) footer_fault_ = error.what();
      return;
    }
    if (!footer_fault_.empty()) fail(footer_fault_);
  }

  std::string plain_;
  std::vector<std::string_view> lines_;
  const std::string& origin_;
  std::size_t at_ = 0;
  std::vector<Ascent> ascents_;
  std::optional<SoundingTable> table_;
  std::string title_, footer_fault_;
  bool inside_pre_ = false, inside_raw_ = false;
};

}  // namespace

std::vector<Sounding> parse_soundings(std::string_view text, const std::string& origin) {
  std::vector<Sounding> soundings = is_igra(text) ? parse_igra(text, origin) : PageReader(text, origin).soundings();
  if (soundings.empty()) {
    fail(origin, ": found no table headed PRES HGHT TEMP DWPT; expected HDF5, netCDF, GRIB, or soundings from the ",
         "University of Wyoming, the Storm Prediction Center or IGRA 2");
  }
  return soundings;
}

std::vector<Sounding> parse_wyoming(std::string_view page, const std::string& origin) {
  std::vector<Sounding> soundings = parse_soundings(page, origin);
  for (const Sounding& sounding : soundings) {
    if (!sounding.fault.empty()) fail(sounding.fault);
  }
  return soundings;
}

}  // namespace geokos::io
