"""Code review: what a second reader would point at before a release."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import gitrepo
from pydantic import BaseModel

Severity = Literal["high", "medium", "low"]
SEVERITIES = ["high", "medium", "low"]
MAX_FINDINGS = 200
MAX_PARSED_FILES = 500
LONG_FUNCTION = 100

# In which files, what to look for once strings are emptied, how bad it is, and why.
RULES: list[tuple[str, str, Severity, str]] = [
    (r"", r"^<{7} \S", "high", "Unresolved merge conflict"),
    (r"\.py$", r"^\s*(breakpoint|(import \w+; )?i?pdb\.set_trace)\(\)", "high", "Debugger call left in"),
    (r"\.([jt]sx?|rb)$", r"^\s*(debugger;?|binding\.pry)$", "high", "Debugger call left in"),
    (r"\.[jt]sx?$", r"^\s*(it|test|describe)\.only\(", "medium", "Focused test: the others no longer run"),
    (r"\.([jt]sx?|java|cs)$", r"\bcatch\s*(\([^)]*\))?\s*\{\s*\}", "medium", "Empty catch hides every error"),
    (r"\.(ba)?sh$", r"\brm -\w*r\w* \$\{?\w+\}?/", "medium", "Deletes from / if the variable is empty"),
    (r"(?<!\.md)$", r"(#|//|/\*|--)\s*(TODO|FIXME|HACK|XXX)\b", "low", "Work marked as unfinished"),
]


class Finding(BaseModel):
    severity: Severity
    file: str
    line: int
    message: str


class Review(BaseModel):
    lines: int
    total: int
    findings: list[Finding]
    remarks: list[str]


def review(repo: str, base: str, head: str) -> Review:
    """Review the lines added between two commits."""
    findings = []
    added: dict[str, set[int]] = defaultdict(set)
    rules: list[tuple[re.Pattern[str], Severity, str]] = []
    for path, number, text in gitrepo.added_lines(repo, base, head):
        if path not in added:
            known = [] if gitrepo.role(path) == "generated" else RULES
            rules = [
                (re.compile(code), bad, why) for files, code, bad, why in known if re.search(files, path)
            ]
        added[path].add(number)
        for pattern, severity, message in rules:
            if pattern.search(text[:500]) and pattern.search(gitrepo.without_strings(text)):
                findings.append(Finding(severity=severity, file=path, line=number, message=message))

    code = [path for path in added if gitrepo.role(path) == "code"]
    # A name that is not UTF-8 cannot be given back to git.
    python = [path for path in code if path.endswith(".py") and "\ufffd" not in path]
    for path in python[:MAX_PARSED_FILES]:
        source = b"".join(gitrepo.stream(repo, "cat-file", "blob", f"{head}:{path}"))
        for number, severity, message in review_python(source):
            if number in added[path]:
                findings.append(Finding(severity=severity, file=path, line=number, message=message))

    remarks = []
    if len(python) > MAX_PARSED_FILES:
        remarks.append(f"Only {MAX_PARSED_FILES} of {len(python)} Python files were parsed.")
    new_code = sum(len(added[path]) for path in code)
    if new_code >= 100 and not any(gitrepo.role(path) == "test" for path in added):
        remarks.append(f"{new_code:,} lines of code were added, and none to a test file.")
    findings.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.file, finding.line))
    lines = sum(map(len, added.values()))
    return Review(lines=lines, total=len(findings), findings=findings[:MAX_FINDINGS], remarks=remarks)


def review_python(source: bytes) -> Iterator[tuple[int, Severity, str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # No finding: it may be a template, or meant for a newer Python than this one.
    for node in ast.walk(tree):
        if isinstance(node, ast.ExceptHandler):
            if node.type is None and not any(isinstance(inner, ast.Raise) for inner in ast.walk(node)):
                yield node.lineno, "medium", "Bare `except` also catches Ctrl-C and exits"
            elif getattr(node.type, "id", "") == "Exception" and isinstance(node.body[0], ast.Pass):
                yield node.lineno, "medium", "Every error is silently ignored here"
        elif isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple) and node.test.elts:
            yield node.lineno, "high", "An `assert` on a tuple can never fail"
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            defaults = [*node.args.defaults, *node.args.kw_defaults]
            for line in {d.lineno for d in defaults if isinstance(d, ast.List | ast.Dict | ast.Set)}:
                yield line, "medium", "A mutable default is shared between calls"
            if (node.end_lineno or 0) - node.lineno >= LONG_FUNCTION:
                yield node.lineno, "low", f"Function of over {LONG_FUNCTION} lines"
