#include "bindings.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig::python {
namespace {

void bind_error(nb::module_& module) {
  const nb::object type = nb::steal(PyErr_NewException("mdctrig._core.Error", PyExc_ValueError, nullptr));
  module.attr("Error") = type;
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          // A message may quote a path, which need not be UTF-8.
          PyErr_SetObject(static_cast<PyObject*>(type),
                          nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
        }
      },
      type.inc_ref().ptr());
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // A Python daemon thread may still hold objects at exit.
  module.attr("VERSION") = MDCTRIG_VERSION;
  bind_error(module);
  bind_chamber(module);
  bind_frames(module);
  bind_files(module);
  bind_matching(module);
  bind_links(module);
}

}  // namespace mdctrig::python
