#pragma once
// The University of Wyoming's upper-air archive: TEXT:LIST pages saved as HTML, as text or from a spreadsheet, and
// TEXT:CSV files.

#include "geokos/io/soundings.hpp"

namespace geokos::io {

/// All soundings on a page. `origin` names it in errors. Throws if any of them is faulty.
std::vector<Sounding> parse_wyoming(std::string_view page, const std::string& origin);

}  // namespace geokos::io
