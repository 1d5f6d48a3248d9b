"""A security scan of the lines added between two commits. It says where a credential is, never what it is.

echo '{"repo": ".", "base": "v1.0", "head": "HEAD"}' | python scan.py
"""

import json
import re
import sys
from functools import cache
from typing import Any

import credentials
import gitrepo

MAX_FINDINGS = 200
PYTHON, SCRIPT, SHELL = r"\.py$", r"\.[cm]?[jt]sx?$", r"(\.(sh|bash|ya?ml)|(^|/)[^./]+)$"
PROGRAM = r"\.(py|[jt]sx?|go|rs|rb|java|kt|cs|c|cpp|php|swift)$"
# What starts a comment, or an example in a docstring.
NOT_CODE = re.compile(r"(^|\s)(#|//|``)|^\s*(\*|>>>|\.\.\.) ")

# In which files, what to look for once strings are emptied, and why it matters.
RISKS = [
    (PYTHON, r"\bshell\s*=\s*True|\bos\.system\((?!(\"\"|'')\))", "Runs a shell: input can inject commands"),
    (PYTHON, r"(?<![\w.])(?<!def )(eval|exec)\((?!\))", "Evaluates text as code"),
    (PYTHON, r"\bpickle\.loads?\(", "Unpickling runs whatever code the data holds"),
    (PYTHON, r"\byaml\.(unsafe_load\(|load\([^,]*\))", "Loads YAML without a safe loader"),
    (PYTHON, r"\.execute\(\s*(f[\"']|(\"\"|'')\s*(%|\+|\.format))", "Builds SQL from text: use parameters"),
    (PYTHON, r"\bverify\s*=\s*False|verify_mode = ssl\.CERT_NONE", "Turns off TLS certificate checks"),
    (SCRIPT, r"(?<![\w.])eval\(|\bnew Function\(", "Evaluates text as code"),
    (SCRIPT, r"\.innerHTML\s*\+?=\s*[A-Za-z_]", "Writes unescaped HTML into the page"),
    (SCRIPT, r"rejectUnauthorized:\s*false", "Turns off TLS certificate checks"),
    (r"\.go$", r"InsecureSkipVerify:\s*true", "Turns off TLS certificate checks"),
    (SHELL, r"\b(curl|wget)\b[^|]*\|\s*(sudo\s+)?(ba)?sh\b", "Runs a download without checking it"),
    (SHELL, r"\bcurl\b.*\s(-k|--insecure)\b|--no-check-certificate", "Turns off TLS certificate checks"),
    (SHELL, r"\bchmod\s+(-R\s+)?0?777\b", "Makes files writable by everyone"),
]


@cache
def risks_for(path: str) -> list[tuple[re.Pattern[str], str]]:
    if gitrepo.role(path) not in ("code", "build"):
        return []
    return [(re.compile(code), why) for files, code, why in RISKS if re.search(files, path)]


def inspect(path: str, text: str) -> tuple[str, str] | None:
    """The severity and the message for one line, if it has a problem."""
    kind = credentials.find(text)
    if kind in credentials.FORMATS:
        return "high", f"{kind} committed: revoke it, since it stays in the history"
    # In a program, unlike in a file of settings, a value without quotes is only a name.
    is_literal = kind and ('"' in text or "'" in text or not re.search(PROGRAM, path))
    if is_literal and gitrepo.role(path) in ("code", "build"):
        return "medium", f"{kind}: if it is real, change it and read it from the environment"
    if risks := risks_for(path):
        code = NOT_CODE.split(gitrepo.without_strings(text))[0]
        return next((("medium", why) for pattern, why in risks if pattern.search(code)), None)
    return None


def scan(repo: str, base: str, head: str) -> dict[str, Any]:
    findings, lines = [], 0
    for path, number, text in gitrepo.added_lines(repo, base, head):
        lines += 1
        if found := inspect(path, text):
            findings.append({"severity": found[0], "file": path, "line": number, "message": found[1]})
    findings.sort(key=lambda finding: finding["severity"] != "high")
    return {"lines": lines, "total": len(findings), "findings": findings[:MAX_FINDINGS]}


if __name__ == "__main__":
    try:
        json.dump(scan(**json.load(sys.stdin.buffer)), sys.stdout)
    except gitrepo.GitError as error:
        sys.exit(str(error))
