"""Compiles the templates of a card to nearly plain Python, which takes a third of the time.

In these, `a.b` must be an attribute that exists, unless it is tested with `is defined`. They cannot
use `{% call %}` or `varargs`. All others, and any that a site overrides, are compiled as usual.
"""

from collections.abc import Callable
from typing import Any

import markupsafe
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame, MacroRef

from some_replay.config import bundled

# MarkupSafe's own, without the making of a Markup, which takes five times as long.
escape: Callable[[str], str] = vars(markupsafe)["_escape_inner"]

_NAMES = (
    "attachments",
    "card",
    "charts",
    "icons",
    "layout",
    "masthead",
    "people",
    "post",
    "thread",
)
DIRECT = frozenset(str(bundled("templates") / f"{name}.html") for name in _NAMES)


def generator(environment: Any, name: str, filename: str, *more: Any, **options: Any) -> Any:
    """Stands in for Jinja's class."""
    chosen = _Direct if filename in DIRECT else CodeGenerator
    return chosen(environment, name, filename, *more, **options)


class _Direct(CodeGenerator):
    _tested: nodes.Node | None = None

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        self.writeline(f"from {__name__} import escape as escape_text; new = str.__new__")
        super().visit_Template(node, frame)

    def visit_Test(self, node: nodes.Test, frame: Frame) -> None:
        if node.name == "none":
            self.write("(")
            self.visit(node.node, frame)
            self.write(" is None)")
        else:
            self._tested = node.node
            super().visit_Test(node, frame)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        if node is self._tested:
            super().visit_Getattr(node, frame)
        else:
            self.visit(node.node, frame)
            self.write(f".{node.attr}")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        self.visit(node.node, frame)
        self.write("(")
        for argument in (*node.args, *node.kwargs):
            self.visit(argument, frame)
            self.write(", ")
        self.write(")")

    def _import_common(self, node: nodes.Import | nodes.FromImport, frame: Frame) -> None:
        self.write("environment.get_template(")
        self.visit(node.template, frame)
        self.write(").module")

    def macro_def(self, macro_ref: MacroRef, frame: Frame) -> None:
        names = [argument.name for argument in macro_ref.node.args]
        optional = ", ".join(f"{name}=missing" for name in names)
        function = f"lambda {optional}: new(Markup, macro({', '.join(names)}))"
        self.write(f"(lambda macro: {function})(macro)")

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        """Yields a run of text and values as one string."""
        if frame.buffer is None and not frame.require_output_check and len(node.nodes) > 1:
            self.buffer(frame := frame.copy())
            super().visit_Output(node, frame)
            self.writeline(f"yield concat({frame.buffer})")
        else:
            super().visit_Output(node, frame)

    def _output_child_pre(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        if isinstance(node, nodes.CondExpr) and node.expr2 is None:
            node.expr2 = nodes.Const("")
        self.write("(escape_text(value) if (kind := type(value := ")

    def _output_child_post(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        self.write(")) is str else value if kind is Markup else escape(value))")
