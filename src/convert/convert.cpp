#include "convert/convert.h"

#include "base/error.h"
#include "convert/kettle/job.h"
#include "convert/kettle/transformation.h"

namespace dimsmith {
namespace {

using Converter = void (*)(const fs::path& file, NewProject& project);

const std::map<std::string, Converter> kConverters = {
    // Kettle's transformations
    {".ktr", kettle::convert_ktr},

    // Kettle's jobs
    {".kjb", kettle::convert_kjb},

    // DataX, DataWorks, and ClickHouse's dictionaries
};

}  // namespace

void convert_file(const fs::path& file, NewProject& project) {
  try {
    const auto converter = kConverters.find(to_lower(file.extension().string()));
    if (converter == kConverters.end()) {
      fail("its name must end in one of {}",
           join(spell_each(kConverters, [](const auto& each) { return each.first; })));
    }
    converter->second(file, project);
  } catch (const Error& problem) {
    project.refuse(file.string(), problem.what());
  }
}

}  // namespace dimsmith
