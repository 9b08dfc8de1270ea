"""A `qt` module that follows PythonQt's rules on top of PySide6.

Properties are attributes, methods take no keywords, and unknown attributes cannot be set. Where
PythonQt only warns, of a wrong signal or an exception in a slot, this fails the test.
"""

import types

from PySide6 import QtCore, QtGui, QtWidgets

slot_errors = []


def outward(value):
    if isinstance(value, QtCore.QObject):
        return Handle(value)
    return tuple(outward(item) for item in value) if isinstance(value, list) else value


def inward(value):
    return value.real if isinstance(value, Handle) else value


def positional(function):
    return lambda *arguments: outward(function(*map(inward, arguments)))


class Handle:
    def __init__(self, real):
        object.__setattr__(self, "real", real)

    def _is_property(self, name):
        # PythonQt hides a timer's singleShot behind the static method of that name.
        return name != "singleShot" and self.real.metaObject().indexOfProperty(name) >= 0

    def __getattr__(self, name):
        name = "objectName" if name == "name" else name
        if self._is_property(name):
            return outward(self.real.property(name))
        return positional(getattr(self.real, name))

    def __setattr__(self, name, value):
        if not (self._is_property(name) and self.real.setProperty(name, inward(value))):
            raise AttributeError(f"{type(self.real).__name__} has no writable property {name}")

    def connect(self, signature, function):
        name, _, parameters = signature.rstrip(")").partition("(")
        in_qt = self.real.metaObject().indexOfSignal(signature) >= 0
        if not in_qt and signature not in getattr(self.real, "SLICER_SIGNALS", ()):
            raise AttributeError(f"{type(self.real).__name__} has no signal {signature}")
        count = len(parameters.split(",")) if parameters else 0

        def slot(*arguments):
            try:
                function(*map(outward, arguments[:count]))
            except Exception as error:
                slot_errors.append(error)

        getattr(self.real, name).connect(slot)


class Class:
    def __init__(self, real):
        self.real = real

    def __call__(self, *arguments):
        return positional(self.real)(*arguments)

    def __getattr__(self, name):
        return positional(getattr(self.real, name))


def qt_module(**replacements):
    def find(name):
        for source in (types.SimpleNamespace(**replacements), QtCore, QtGui, QtWidgets):
            if found := getattr(source, name, None):
                is_object = isinstance(found, type) and issubclass(found, QtCore.QObject)
                return Class(found) if is_object and name != "QFile" else found
        raise AttributeError(name)

    module = types.ModuleType("qt")
    module.__getattr__ = find
    return module
