#include "convert/convert.h"

#include "base/error.h"
#include "convert/datax/datax.h"
#include "convert/dictionary_xml/dictionary_xml.h"
#include "convert/jdbc_sink.h"
#include "convert/kettle/job.h"
#include "convert/kettle/transformation.h"

namespace dimsmith {
namespace {

using Converter = void (*)(const fs::path& file, NewProject& project);

const std::map<std::string, Converter> kConverters = {
    {".ktr", kettle::convert_ktr},      {".kjb", kettle::convert_kjb},
    {".json", convert_datax_job},       {".xml", convert_dictionary_xml},
    {".properties", convert_jdbc_sink},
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
