"""Compiles our own templates to the same output as Jinja does, with far fewer function calls.

They need none of what those calls allow for: `{% call %}`, `varargs`, a sandbox, or functions that
take the context (globals apart). A site's templates, and pywb's, are compiled as usual.
"""

from collections.abc import Callable
from typing import Any

import markupsafe
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame, MacroRef

from some_replay.config import bundled

# MarkupSafe's own, without the making of a Markup, which takes five times as long.
escape: Callable[[str], str] = vars(markupsafe)["_escape_inner"]

_IMPORTS = f"from {__name__} import escape as escape_text; new = str.__new__"
_OURS = f"{bundled('templates')}/"


def is_ours(filename: str | None) -> bool:
    return (filename or "").startswith(_OURS)


class Generator(CodeGenerator):
    @property
    def _is_ours(self) -> bool:
        return is_ours(self.filename)

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        self.writeline(_IMPORTS)
        super().visit_Template(node, frame)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        if not self._is_ours:
            return super().visit_Getattr(node, frame)
        self.write("(found if (found := getattr(owner := ")
        self.visit(node.node, frame)
        self.write(f", {node.attr!r}, missing)) is not missing")
        return self.write(f" else environment.getattr(owner, {node.attr!r}))")

    def _import_common(self, node: nodes.Import | nodes.FromImport, frame: Frame) -> None:
        if not self._is_ours or node.with_context:
            return super()._import_common(node, frame)
        self.write("environment.get_template(")
        self.visit(node.template, frame)
        return self.write(").module")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        is_global = isinstance(node.node, nodes.Name) and node.node.name in self.environment.globals
        if not self._is_ours or is_global or forward_caller or node.dyn_args or node.dyn_kwargs:
            return super().visit_Call(node, frame, forward_caller=forward_caller)
        self.visit(node.node, frame)
        self.write("(")
        for argument in (*node.args, *node.kwargs):
            self.visit(argument, frame)
            self.write(", ")
        return self.write(")")

    def macro_def(self, macro_ref: MacroRef, frame: Frame) -> None:
        if not self._is_ours:
            return super().macro_def(macro_ref, frame)
        names = [argument.name for argument in macro_ref.node.args]
        optional = ", ".join(f"{name}=missing" for name in names)
        function = f"lambda {optional}: new(Markup, macro({', '.join(names)}))"
        return self.write(f"(lambda macro: {function})(macro)")

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Yields a run of text and values as one string."""
        is_yielded = frame.buffer is None and not frame.require_output_check
        if not (self._is_ours and is_yielded and len(node.nodes) > 1):
            return super().visit_Output(node, frame)
        self.buffer(joined := frame.copy())
        super().visit_Output(node, joined)
        return self.writeline(f"yield concat({joined.buffer})")

    def _output_child_pre(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        if not self._is_ours:
            return super()._output_child_pre(node, frame, finalize)
        if isinstance(node, nodes.CondExpr) and node.expr2 is None:
            node.expr2 = nodes.Const("")
        return self.write("(escape_text(value) if (kind := type(value := ")

    def _output_child_post(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        if not self._is_ours:
            return super()._output_child_post(node, frame, finalize)
        self.write(")) is str else value if kind is Markup")
        return self.write(" else str(value) if kind is int or kind is float else escape(value))")
