#pragma once

#include <mutex>
#include <string>
#include <string_view>

/// Progress bars and colour. Until use_terminal(), and away from a terminal, there are neither.
namespace dimsmith::cli {

/// Call it once, before any thread logs. With `bars`, each Meter that lasts gets one on stderr.
void use_terminal(bool bars);
/// Whether use_terminal() found stdout to be one.
bool prints_to_terminal();

enum class Colour { Bold = 1, Faint = 2, Red = 31, Green = 32, Yellow = 33, Cyan = 36 };
/// The text as it is, unless that descriptor is a terminal and colour is wanted.
std::string coloured(std::string_view text, Colour colour, int descriptor);

/// Takes the bars away until the result goes, so that `text` can be written in their place.
[[nodiscard]] std::unique_lock<std::mutex> make_room_for(std::string_view text, int descriptor);
/// For good.
void remove_bars();

}  // namespace dimsmith::cli
