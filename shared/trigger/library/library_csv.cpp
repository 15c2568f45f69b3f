#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/table_reading/csv.hpp"

namespace mdctrig {

std::vector<Template> read_template_csv(const std::string& path) {
  enum : std::size_t { trigger, recovery, superlayers };
  std::vector<Template> templates;
  const TableColumn applying{.name = "superlayers", .required = false, .refuses_near_name = true};
  read_csv(path, {{"trigger"}, {"recovery"}, applying}, [&](const TableRow& row) {
    if (templates.size() == max_templates)
      row.fail(fmt::format("a library has at most {} templates", max_templates));
    if (row.hexadecimal(trigger) == 0) row.fail(trigger, "is empty, and would fire everywhere");
    templates.push_back({row.hexadecimal(trigger), row.hexadecimal(recovery),
                         row.text(superlayers).empty() ? all_superlayers : row.hexadecimal(superlayers)});
  });
  if (templates.empty()) throw Error("{} has no templates", path);
  return templates;
}

std::string template_csv(std::span<const Template> templates) {
  std::string text = "trigger,recovery,superlayers\n";
  for (const Template& one : templates)
    text += fmt::format("0x{:012x},0x{:012x},0x{:x}\n", one.trigger, one.recovery, one.superlayers);
  return text;
}

}  // namespace mdctrig
