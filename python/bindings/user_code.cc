#include "user_code.h"

#include "elements.h"

namespace feedmill::python {
namespace {

/// Runs conversions and calls, and lets their Python exceptions travel without the GIL.
template <class Result, class Body>
Result guarded(const Body& body) {
  return park_on_exit([&]() -> Result {
    try {
      return body();
    } catch (const nb::python_error& error) {
      throw PythonError(error);
    }
  });
}

nb::object resolve(const SharedObject& weak_reference) {
  nb::object callable = nb::handle(weak_reference.get())();
  if (callable.is_none()) throw argument_error("the dataset was destroyed");
  return callable;
}

/// User code may run for long, so the thread parks inside, before any reference is dropped.
nb::object call_on(const SharedObject& weak_callable, const Element& element) {
  const nb::object callable = resolve(weak_callable);
  const nb::object argument = from_element(element, {.is_callable = true});
  return checked(park_on_exit([&] {
    return PyTuple_CheckExact(argument.ptr())
               ? PyObject_Call(callable.ptr(), argument.ptr(), nullptr)
               : PyObject_CallOneArg(callable.ptr(), argument.ptr());
  }));
}

Element to_result(nb::handle object, const std::optional<ElementSpec>& declared) {
  if (object.is_none()) throw type_error("the result is None");
  return to_element(object, Sharing::never, declared ? &declared->structure() : nullptr);
}

/// Whether the object had that structure, and its leaves are now in `leaves`.
bool try_to_refill(nb::handle object, const Structure& structure, Value* leaves) {
  if (structure.is_leaf()) return try_to_assign(object, *leaves);
  PyObject* const raw = object.ptr();
  const auto refill = [&](size_t i, nb::handle item) {
    return try_to_refill(nb::borrow(item), structure.child(i), leaves + structure.first_leaf(i));
  };
  size_t done = 0;
  if (structure.form() == Structure::Form::tuple) {
    if (!PyTuple_CheckExact(raw) || structure.tag() != nullptr ||
        nb::len(object) != structure.size())
      return false;
    while (done < structure.size() && refill(done, PyTuple_GET_ITEM(raw, done))) ++done;
    return done == structure.size();
  }
  if (structure.form() != Structure::Form::dict || !PyDict_CheckExact(raw) ||
      nb::len(object) != structure.size())
    return false;
  for (const auto [key, item] : nb::borrow<nb::dict>(object)) {
    if (done == structure.size() || !PyUnicode_Check(key.ptr()) ||
        text_of(key) != structure.keys()[done] || !refill(done, item))
      return false;
    ++done;
  }
  return done == structure.size();
}

/// `result = to_result(object, declared)`, which is quicker if it has that structure already.
void assign_result(nb::handle object, const std::optional<ElementSpec>& declared, Element& result) {
  try {
    if (try_to_refill(object, result.structure(), result.leaves().data())) return;
  } catch (const Error&) {  // It is thrown again below, with the field's name.
  }
  result = to_result(object, declared);
}

/// The engine drops a generator inside the GIL, so its `finally` blocks run at once.
void close_generator(PyObject* generator) {
  if (holds_gil()) park_on_exit([=] { Py_DECREF(generator); });
}

}  // namespace

ElementFunction element_function(nb::handle callable, const std::optional<ElementSpec>& declared) {
  return InPlaceFunction{
      [declared, weak = share(nb::weakref(callable))](const Element& element, Element& result) {
        guarded<void>([&] { assign_result(call_on(weak, element), declared, result); });
      }};
}

std::function<ElementFunction(std::span<const Element>)> block_starter(
    nb::handle callable, const std::optional<ElementSpec>& declared) {
  return [declared, weak = share(nb::weakref(callable))](
             std::span<const Element> elements) -> ElementFunction {
    SharedObject results;
    try {
      results = guarded<SharedObject>([&] {
        nb::list arguments;
        for (const Element& element : elements)
          arguments.append(from_element(element, {.is_callable = true}));
        const nb::object call_each = resolve(weak);
        return share(checked(
            park_on_exit([&] { return PyObject_CallOneArg(call_each.ptr(), arguments.ptr()); })));
      });
    } catch (const PythonError& error) {
      return [error](const Element&) -> Element { throw error; };
    } catch (const Error& error) {
      return [error](const Element&) -> Element { throw error; };
    }
    return [=, next = std::make_shared<size_t>(0)](const Element&) {
      return guarded<Element>([&] {
        const nb::object result = nb::handle(results.get())[(*next)++];
        if (PyExceptionInstance_Check(result.ptr()) == 0) return to_result(result, declared);
        PyErr_SetObject(result.type().ptr(), result.ptr());
        throw nb::python_error();
      });
    };
  };
}

std::function<Generator(std::stop_token)> generator_factory(
    nb::handle callable, const std::optional<ElementSpec>& declared) {
  return [declared,
          weak = share(nb::weakref(callable))](const std::stop_token& /*stop*/) -> Generator {
    const auto iterator = guarded<SharedObject>([&] {
      const nb::object start = resolve(weak);
      const nb::object iterable =
          checked(park_on_exit([&] { return PyObject_CallNoArgs(start.ptr()); }));
      return SharedObject(nb::iter(iterable).release().ptr(), close_generator);
    });
    return [=] {
      return guarded<std::optional<Element>>([&]() -> std::optional<Element> {
        PyObject* item = park_on_exit([&] { return PyIter_Next(iterator.get()); });
        if (item == nullptr && PyErr_Occurred() == nullptr) return std::nullopt;
        return to_result(checked(item), declared);
      });
    };
  };
}

}  // namespace feedmill::python
