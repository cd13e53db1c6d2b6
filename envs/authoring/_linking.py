"""Compiles each rule once, and links rules into kernels.

Left to itself, numba optimises every inner function together with all its callees and generates machine code for it,
and then does both again for each caller. Here an inner rule is only translated to LLVM's intermediate representation
(IR), once for each set of argument types. A kernel gathers the IR of the rules that it reaches, makes them private
to itself, and is optimised as a whole. A shared rule is compiled like a kernel, and its callers hold only its symbol.

This module and `_cache` are the two that use the internals of numba's compiler. tests/envs/authoring/test_linking.py
fails if a new numba changes what they rely on.
"""

from __future__ import annotations

import copy
import gc
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import compiler, errors, types, typing
from numba.core.codegen import JITCodeLibrary
from numba.core.environment import lookup_environment
from numba.core.registry import cpu_target
from numba.core.types.containers import StarArgTuple
from numba.core.types.misc import Omitted, unliteral
from numba.extending import models, register_model

from ludogym.envs.authoring._cache import CheckedCache
from ludogym.envs.authoring._fingerprint import Fingerprinted, short_hash

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ENVIRONMENT = "_ZN08NumbaEnv"  # How the global begins through which a function finds Python objects, as `print` does.
_MISPLACED = re.compile(r"^(define internal) alwaysinline (.*?)((?: #\d+)? \{)$", re.MULTILINE)
_SHARED_RULES: dict[str, BoundRule] = {}

Types = tuple[Any, ...]  # The numba types of a call's arguments.


class BoundRule(Fingerprinted):
    """A rule or a kernel whose stubs have been replaced. It takes the function's place in its callers' globals."""

    def __init__(self, function: Any, salt: str, *, shared: bool, flat: bool) -> None:
        super().__init__(function, repr((salt, shared, flat, OPTIONS, numba.config.BOUNDSCHECK)))
        self.shared = shared
        self.flat = flat
        self._signatures: dict[Types, Any] = {}  # For each set of types tried: the signature, or numba's error.
        if shared:
            _SHARED_RULES[self.name] = self

    def __repr__(self) -> str:
        return f"<rule {self.function.__name__}>"

    @cached_property
    def _numba_type_(self) -> _RuleType:
        return _RuleType(self)

    @cached_property
    def dispatcher(self) -> Any:
        """numba's object that holds the machine code for each set of argument types."""
        pipeline = type("Pipeline", (_KernelPipeline,), {"rule": self})
        options = {**OPTIONS, "no_cpython_wrapper": self.shared}
        dispatcher = numba.njit(self.function, nogil=True, pipeline_class=pipeline, **options)
        dispatcher._cache = CheckedCache(self.name, _export_by_name)
        return dispatcher

    def signature(self, arguments: Types) -> Any:
        """Compile the rule for these types, unless that was done before, and let numba lower calls to it."""
        if arguments not in self._signatures:
            try:
                descriptor, library = self._declare(arguments) if self.shared else self._translate(arguments)
            except errors.TypingError as error:
                self._signatures[arguments] = error
            else:
                cpu_target.target_context.insert_user_function((self, arguments), descriptor, [library])
                self._signatures[arguments] = typing.signature(descriptor.restype, *arguments)
        if isinstance(found := self._signatures[arguments], Exception):
            raise found
        return found

    def export(self, arguments: Types) -> Any:
        """Load or compile a shared rule's machine code, and publish it under a symbol that every process agrees on."""
        self.dispatcher.compile(arguments)
        compiled = self.dispatcher.overloads[arguments]
        descriptor = copy.copy(compiled.fndesc)
        descriptor.mangled_name = f"ludogym_{self.name}_{short_hash(arguments)}"
        llvm.add_symbol(descriptor.mangled_name, compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name))
        return descriptor

    def _declare(self, arguments: Types) -> tuple[Any, _RuleLibrary]:
        """A call to a shared rule: its symbol, and an empty library that records the dependency."""
        library = _RuleLibrary(cpu_target.target_context.codegen(), self.name)
        library.imports = [(self.name, arguments)]
        return self.export(arguments), library

    def _translate(self, arguments: Types) -> tuple[Any, _RuleLibrary]:
        """A call to any other rule: run numba's passes as far as LLVM IR, and no further."""
        library = _RuleLibrary(cpu_target.target_context.codegen(), self.name)
        flags = compiler.Flags()
        cpu_target.options.parse_as_flags(flags, {**OPTIONS, "nopython": True, "no_cpython_wrapper": True})
        flags.no_compile = True
        contexts = (cpu_target.typing_context, cpu_target.target_context)
        result = compiler.compile_extra(*contexts, self.function, arguments, None, flags, {}, library)
        library.environment = result.environment
        return result.fndesc, library


def _export_by_name(name: str, arguments: Types) -> None:
    _SHARED_RULES[name].export(arguments)


class _RuleType(types.Callable, types.Dummy):
    """The numba type of a `BoundRule`, which type inference asks for the signature of each call."""

    def __init__(self, rule: BoundRule) -> None:
        self.rule = rule
        super().__init__(repr(rule))

    @property
    def key(self) -> BoundRule:
        return self.rule

    def get_call_type(self, context: Any, args: Types, kws: Mapping[str, Any]) -> Any:
        """A constant argument counts as its plain type, so that each value does not compile the rule again."""
        parameters = numba.core.utils.pysignature(self.rule.function)
        given = typing.fold_arguments(
            parameters,
            args,
            kws,
            lambda index, parameter, kind: kind,
            lambda index, parameter, default: Omitted(default),
            lambda index, parameter, kinds: StarArgTuple(kinds),
        )
        try:
            found = self.rule.signature(tuple(map(unliteral, given)))
        except errors.TypingError:  # The rule may need the constant itself, as the length of an array on the stack.
            found = self.rule.signature(given)
        return found.replace(pysig=parameters)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, sig: Any) -> Any:
        return self.rule, sig.args


register_model(_RuleType)(models.OpaqueModel)


class _RuleLibrary(JITCodeLibrary):
    """Holds one rule's IR, unoptimised, and never generates machine code."""

    environment: Any = None  # Kept alive here, since numba refers to it only weakly.
    imports: list[tuple[str, Types]] = []  # noqa: RUF012

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True


class _KernelLibrary(_RuleLibrary):
    """Holds a kernel or a shared rule. `imports` lists the shared rules that its machine code calls."""

    _final_module: Any
    flat = False

    def finalize(self) -> None:
        module = self._final_module
        own = {function.name for function in module.functions if not function.is_declaration}
        reached = _reached_libraries(self, {})
        rules = [library for library in reached if type(library) is _RuleLibrary]
        for library in rules:
            module.link_in(library._final_module, preserve=True)
        for library in reached:  # These come last, since the linker takes from them only what is called already.
            if library not in rules:
                module.link_in(library._get_module_for_linking(), preserve=True)
        self.imports = [each for library in reached for each in getattr(library, "imports", ())]
        self._hide_all_but(own)
        if self.flat and _misplaces_attributes():
            self._final_module = llvm.parse_assembly(_MISPLACED.sub(r"\1 \2 alwaysinline\3", str(module)))
        self._linking_libraries: list[Any] = []
        JITCodeLibrary.finalize(self)
        for variable in self._final_module.global_variables:
            if variable.name.startswith(_ENVIRONMENT) and (environment := lookup_environment(variable.name)):
                self._codegen.set_env(variable.name, environment)

    def _hide_all_but(self, own: set[str]) -> None:
        """Private functions can be inlined or dropped freely, and cannot be mistaken for another kernel's."""
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
                if self.flat and not any(b"noinline" in attribute for attribute in function.attributes):
                    function.add_function_attribute("alwaysinline")
        for variable in self._final_module.global_variables:
            if variable.name.startswith(_ENVIRONMENT) and self.name not in variable.name:
                variable.linkage = "linkonce_odr"  # Dropped unless it is used.


@cache
def _misplaces_attributes() -> bool:
    """Whether `add_function_attribute` marks a function's return value instead, as in llvmlite 0.44 and 0.45."""
    module = llvm.parse_assembly("define internal i32 @probe() { ret i32 0 }")
    module.get_function("probe").add_function_attribute("alwaysinline")
    return bool(_MISPLACED.search(str(module)))


def _reached_libraries(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """All that a library calls, in order. numba's own libraries already contain what they call."""
    for callee in library._linking_libraries:
        if callee not in found:
            found[callee] = None
            if type(callee) is _RuleLibrary:
                _reached_libraries(callee, found)
    return found


class _KernelPipeline(compiler.Compiler):
    """numba's usual passes, writing into a `_KernelLibrary`."""

    rule: BoundRule

    def define_pipelines(self) -> Any:
        state = self.state
        # numba names a record type by a counter, so two processes could give two layouts the same symbol.
        name = state.func_id.func_qualname = f"{self.rule.name}_{short_hash(state.args)}"
        state.library = _KernelLibrary(state.targetctx.codegen(), name)
        state.library.flat = self.rule.flat
        state.library.enable_object_caching()
        return super().define_pipelines()

    def compile_extra(self, func: Any) -> Any:
        with _no_garbage_collection():
            return super().compile_extra(func)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Compiling makes millions of objects, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
