#pragma once

#include "project/element.h"

namespace dimsmith {

/// The attributes `url` and `max-size` of a source.
Attribute url_attribute(Download& download);
Attribute max_size_attribute(Download& download);
void read_header(Element& element, Download& download);

}  // namespace dimsmith
